// The dots of figures/map.py: drawing them, showing the one pointed at, and the lasso.
(() => {
  const REACH = 10;
  const MOST_CORNERS = 60;

  function start(canvas) {
    const { numbers, places, codes, colours, side } = JSON.parse(canvas.nextElementSibling.textContent);
    const pen = canvas.getContext("2d");
    const dots = document.createElement("canvas");
    // The canvas is larger than the map, so that dots at the edge are whole and can be drawn around.
    const margin = () => -canvas.offsetLeft;
    const span = () => [canvas.parentElement.clientWidth, canvas.parentElement.clientHeight];
    const onMap = (event) => [event.offsetX, event.offsetY].map((at, axis) => ((at - margin()) / span()[axis]) * side);
    let stroke = null;
    let pointed = -1;

    function inMapUnits(context) {
      const [width, height] = span();
      const inset = margin();
      context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      return (x, y) => [inset + (x / side) * width, inset + (y / side) * height];
    }

    function drawDots() {
      for (const each of [canvas, dots]) {
        [each.width, each.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
      }
      const context = dots.getContext("2d");
      const at = inMapUnits(context);
      const radius = Math.max(1.1, Math.min(5, canvas.clientWidth / 6.5 / Math.sqrt(numbers.length)));
      context.globalAlpha = 0.8;
      for (let i = 0; i < numbers.length; i++) {
        context.fillStyle = colours[codes[i]];
        context.beginPath();
        context.arc(...at(places[2 * i], places[2 * i + 1]), radius, 0, 7);
        context.fill();
      }
      show();
    }

    function show() {
      if (!dots.width) return;
      pen.reset();
      pen.drawImage(dots, 0, 0);
      const chosen = new URLSearchParams(location.search).get("pick")?.match(/^lasso:(.*)/)?.[1].split(",");
      const corners = stroke?.flat() ?? chosen ?? [];
      const at = inMapUnits(pen);
      for (let i = 0; i < corners.length; i += 2) pen.lineTo(...at(corners[i], corners[i + 1]));
      pen.closePath();
      Object.assign(pen, { fillStyle: "#8882", strokeStyle: getComputedStyle(canvas).color, lineWidth: 1.5 });
      pen.fill();
      pen.stroke();
    }

    function nearest(event) {
      const [x, y] = onMap(event);
      const [across, down] = span().map((length) => length / side);
      let [best, least] = [-1, REACH ** 2];
      for (let i = 0; i < numbers.length; i++) {
        const distance = ((places[2 * i] - x) * across) ** 2 + ((places[2 * i + 1] - y) * down) ** 2;
        if (distance < least) [best, least] = [numbers[i], distance];
      }
      return best;
    }

    async function point(number, event) {
      if (number === pointed) return;
      pointed = number;
      canvas.style.cursor = number < 0 ? "" : "pointer";
      if (number < 0) return dmmd.magnify(null);
      await new Promise((resume) => setTimeout(resume, 40)); // Dots that are merely crossed are not fetched.
      const response = number === pointed && (await fetch(`${location.pathname}/items/${number}`).catch(() => null));
      if (!response?.ok) return;
      const { picture, caption } = await response.json();
      if (number === pointed) dmmd.magnify(picture, caption, new DOMRect(event.clientX, event.clientY - 6, 0, 12));
    }

    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      stroke = [onMap(event)];
    };
    canvas.onpointermove = (event) => {
      if (!stroke) return point(nearest(event), event);
      point(-1);
      stroke.push(onMap(event));
      show();
    };
    canvas.onpointerup = (event) => {
      if (!stroke) return;
      const isLasso = stroke.some(([x, y]) => Math.hypot(x - stroke[0][0], y - stroke[0][1]) > side / 100);
      const corners = stroke.filter((_, i) => i % Math.ceil(stroke.length / MOST_CORNERS) === 0).flat();
      stroke = null;
      if (isLasso) dmmd.select(`pick=lasso:${corners.map((at) => Math.max(0, Math.round(at)))}`);
      else dmmd.select(nearest(event) < 0 ? "" : `item=${nearest(event)}`);
    };
    canvas.onpointerleave = () => point(-1);
    canvas.onpointercancel = () => ((stroke = null), show());
    canvas.addEventListener("selected", show);
    new ResizeObserver(drawDots).observe(canvas);
  }

  dmmd.on("drawn", ".fragment", (fragment) => fragment.querySelectorAll(".map canvas").forEach(start));
  document.addEventListener("navigated", () => document.querySelector(".map canvas")?.dispatchEvent(new Event("selected")));
})();
