// The dots of render/map.py: drawing them, showing the one pointed at, and the lasso, by pointer or by keys.
(() => {
  const REACH = 10;
  const MOST_CORNERS = 60;
  const RING_CORNERS = 36;
  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const ZOOMS = { "+": 1.25, "=": 1.25, "-": 0.8 };
  const within = (value, low, high) => Math.min(Math.max(value, low), high);

  function start(canvas) {
    const { numbers, places, codes, colours, side, small } = JSON.parse(canvas.nextElementSibling.textContent);
    const pen = canvas.getContext("2d");
    const dots = document.createElement("canvas");
    // The canvas is larger than the map, so that dots at the edge are whole and can be drawn around.
    const margin = () => -canvas.offsetLeft;
    const span = () => [canvas.parentElement.clientWidth, canvas.parentElement.clientHeight];
    const onMap = (event) => [event.offsetX, event.offsetY].map((at, axis) => ((at - margin()) / span()[axis]) * side);
    let stroke = null;
    let pointed = -1;
    const ring = { centre: [side / 2, side / 2], radius: side / 16 };

    // Round on the screen, though the map is wider than it is high.
    function ringCorners() {
      const [[x, y], [width, height]] = [ring.centre, span()];
      const angles = Array.from({ length: RING_CORNERS }, (_, i) => (2 * Math.PI * i) / RING_CORNERS);
      return angles.flatMap((angle) => [x + ring.radius * Math.cos(angle), y + (ring.radius * Math.sin(angle) * width) / height]);
    }

    const open = (corners) => dmmd.select(`pick=lasso:${corners.map((at) => Math.max(0, Math.round(at)))}`);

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
        context.arc(...at(places[2 * i], places[2 * i + 1]), codes[i] < small ? 0.6 * radius : radius + small, 0, 7);
        context.fill();
      }
      show();
    }

    function show() {
      if (!dots.width) return;
      pen.reset();
      pen.drawImage(dots, 0, 0);
      const chosen = new URLSearchParams(location.search).get("pick")?.match(/^lasso:(.*)/)?.[1].split(",");
      const corners = stroke?.flat() ?? (canvas.matches(":focus-visible") ? ringCorners() : (chosen ?? []));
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
      if (isLasso) open(corners);
      else dmmd.select(nearest(event) < 0 ? "" : `item=${nearest(event)}`);
    };
    canvas.onkeydown = (event) => {
      const { key } = event;
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (key in ARROWS) ring.centre = ring.centre.map((at, axis) => within(at + (ARROWS[key][axis] * ring.radius) / 2, 0, side));
      else if (key in ZOOMS) ring.radius = within(ring.radius * ZOOMS[key], side / 100, side);
      else if (key === "Enter") open(ringCorners());
      else return;
      event.preventDefault();
      show();
    };
    canvas.onfocus = canvas.onblur = show;
    canvas.onpointerleave = () => point(-1);
    canvas.onpointercancel = () => ((stroke = null), show());
    canvas.addEventListener("selected", show);
    new ResizeObserver(drawDots).observe(canvas);
  }

  dmmd.on("drawn", ".fragment", (fragment) => fragment.querySelectorAll(".map canvas").forEach(start));
  document.addEventListener("navigated", () => document.querySelector(".map canvas")?.dispatchEvent(new Event("selected")));
})();
