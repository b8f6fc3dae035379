// Saves the open view as a PNG, by letting the browser draw a copy of it inside an SVG.
(() => {
  const WIDTH = 1440;
  const MOST_PIXELS = 16e6; // Safari's limit for a canvas.

  async function embedded(address) {
    if (address.startsWith("data:")) return address;
    const reader = new FileReader();
    reader.readAsDataURL(await (await fetch(address)).blob());
    return new Promise((read) => (reader.onload = () => read(reader.result)));
  }

  // The heading, and all the panels or curves.
  async function slide() {
    const copy = Object.assign(document.createElement("div"), { className: "slide" });
    for (const part of document.querySelectorAll("#view :is(.finding, .panels, .doubts, .curves:not(.doubts *))")) copy.append(part.cloneNode(true));
    for (const extra of copy.querySelectorAll(".readout, .hint")) extra.remove();
    for (const marked of copy.querySelectorAll("*")) marked.classList.remove("is-lit", "is-selected", "has-lit");
    const sources = new Map();
    for (const image of copy.querySelectorAll("img")) {
      if (!sources.has(image.src)) sources.set(image.src, embedded(image.src));
    }
    for (const image of copy.querySelectorAll("img")) Object.assign(image, { loading: "eager", src: await sources.get(image.src) });
    return copy;
  }

  async function save(name) {
    const copy = await slide();
    copy.style.cssText = `width: ${WIDTH}px; color-scheme: ${getComputedStyle(document.documentElement).colorScheme}`;
    const stage = Object.assign(document.createElement("div"), { className: "unseen" });
    stage.append(copy);
    document.body.append(stage);
    const height = copy.offsetHeight + 24;
    stage.remove();
    const sheets = [...document.styleSheets].filter((sheet) => /(base|views|findings)\.css/.test(sheet.href));
    const rules = sheets.flatMap((sheet) => [...sheet.cssRules]).map((rule) => rule.cssText);
    let styles = rules.join("\n");
    // An image may load nothing, so the fonts go into it.
    for (const [font] of styles.matchAll(/fonts\/[\w-]+\.woff2/g)) styles = styles.replace(font, await embedded(new URL(font, sheets[0].href).href));
    copy.append(Object.assign(document.createElement("style"), { textContent: styles }));
    const content = new XMLSerializer().serializeToString(copy);
    const drawing = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}"><foreignObject width="100%" height="100%">${content}</foreignObject></svg>`;
    const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(drawing)}` });
    await image.decode();
    const scale = Math.min(2, (MOST_PIXELS / (WIDTH * height)) ** 0.5);
    const canvas = Object.assign(document.createElement("canvas"), { width: scale * WIDTH, height: scale * height });
    const pen = canvas.getContext("2d");
    // WebKit loads the pictures within an SVG only once it has been drawn.
    pen.drawImage(image, 0, 0);
    await new Promise((resume) => setTimeout(resume, 300));
    pen.fillStyle = getComputedStyle(document.body).backgroundColor;
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.drawImage(image, 0, 0, canvas.width, canvas.height);
    const href = URL.createObjectURL(await new Promise((made) => canvas.toBlob(made)));
    Object.assign(document.createElement("a"), { href, download: `${name}.png` }).click();
  }

  dmmd.on("click", "[data-save-image]", async (button) => {
    button.disabled = true;
    await save(button.dataset.saveImage).catch((error) => dmmd.notify(`The image could not be made: ${error.message}`, true));
    button.disabled = false;
  });
})();
