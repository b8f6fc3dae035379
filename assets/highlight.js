// Pointing at an exemplar, or selecting it, shows it everywhere on the page.
(() => {
  const selected = () => new URLSearchParams(location.search).get("exemplar");
  let pointed = null;

  function mark() {
    const shown = pointed?.isConnected ? pointed.dataset.exemplar : selected();
    for (const element of document.querySelectorAll("[data-exemplar]")) {
      element.classList.toggle("is-lit", element.dataset.exemplar === shown);
      element.classList.toggle("is-selected", element.dataset.exemplar === selected());
    }
    const anyLit = document.querySelector(".bubble.is-lit") !== null;
    for (const panel of document.querySelectorAll("#view .panel")) {
      panel.querySelector(".readout").textContent = anyLit ? (panel.querySelector(".is-lit")?.dataset.weight ?? "no weight") : "";
    }
  }

  // An enlarged picture above a place on the screen. With no picture, it goes away.
  dmmd.magnify = (picture, caption, box) => {
    document.querySelector(".magnifier")?.remove();
    if (!picture || !matchMedia("(hover: hover)").matches) return;
    const lens = Object.assign(document.createElement("div"), { className: "magnifier", ariaHidden: "true" });
    lens.append(Object.assign(new Image(), { src: picture }), caption);
    document.body.append(lens);
    const above = box.top - lens.offsetHeight - 10;
    const left = box.left + box.width / 2 - lens.offsetWidth / 2;
    lens.style.left = `${Math.max(8, Math.min(left, innerWidth - lens.offsetWidth - 8))}px`;
    lens.style.top = `${above > 8 ? above : box.bottom + 10}px`;
  };

  function point(element) {
    if (element === pointed) return;
    pointed = element;
    mark();
    // Small bubbles are hard to make out.
    const image = element?.matches(".bubble") && element.offsetWidth <= 80 ? element.firstElementChild : null;
    dmmd.magnify(image?.src, image?.alt, element?.getBoundingClientRect());
  }

  // The focus goes into the panel that opens, and comes back when it closes.
  let opener = null;
  let entering = false;

  dmmd.select = (query) => {
    const within = document.activeElement?.closest("#detail");
    entering = query !== "" && !(within && document.activeElement.closest("nav"));
    if (query === "") opener?.focus({ preventScroll: true });
    else if (!within) opener = document.activeElement;
    if ((dmmd.selection() === "") !== (query === "")) holdStill(opener);
    dmmd.setSelection(query);
  };

  // The panel takes a column, and the view reflows. What was clicked should stay at its height.
  let held = null;
  function holdStill(element) {
    const top = element?.getBoundingClientRect().top;
    held = top >= 0 && top < innerHeight ? { element, top } : null;
  }
  new ResizeObserver(() => {
    if (held?.element.isConnected) scrollBy(0, held.element.getBoundingClientRect().top - held.top);
    held = null;
  }).observe(document.body);
  document.addEventListener("scroll", () => (held = null));

  // An item that was opened from a gallery in the panel leads back to it.
  let gallery = null;
  const showsItem = () => new URLSearchParams(location.search).has("item");
  dmmd.on("click", ".tile[data-select]", (tile) => {
    if (!tile.closest("#detail")) gallery = null;
    else if (!showsItem()) gallery = { selection: dmmd.selection(), path: location.pathname };
  });
  document.addEventListener("navigated", () => dmmd.selection() || (gallery = null));

  dmmd.on("drawn", "#detail aside", (panel) => {
    const back = panel.querySelector(".back");
    if (back) back.hidden = !showsItem() || gallery?.path !== location.pathname;
    if (back && gallery) back.dataset.select = gallery.selection;
    if (entering) {
      panel.querySelector("[data-select='']")?.focus({ preventScroll: true });
      panel.scrollTop = 0;
    }
    entering = false;
  });

  for (const type of ["pointerover", "focusin"]) {
    document.addEventListener(type, (event) => point(event.target.closest?.("[data-exemplar]") ?? null));
  }
  for (const type of ["scroll", "navigated"]) document.addEventListener(type, () => dmmd.magnify(null));
  for (const type of ["drawn", "navigated"]) document.addEventListener(type, mark);
  dmmd.on("click", "[data-exemplar]", ({ dataset }) => dmmd.select(dataset.exemplar === selected() ? "" : `exemplar=${dataset.exemplar}`));
  dmmd.on("click", "[data-select]", ({ dataset }) => dmmd.select(dataset.select));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && dmmd.selection() && !event.target.closest("[role=dialog]")) dmmd.select("");
  });

  dmmd.chartClicked = (click) => {
    const exemplar = click?.points[0].customdata;
    if (exemplar !== undefined) dmmd.select(`exemplar=${exemplar}`);
    return null; // So that the same bar can be clicked again.
  };
})();
