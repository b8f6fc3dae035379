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
    for (const panel of document.querySelectorAll(".panel")) {
      panel.classList.toggle("has-lit", anyLit && pointed !== null);
      panel.querySelector(".readout").textContent = anyLit ? (panel.querySelector(".is-lit")?.dataset.weight ?? "0%") : "";
    }
  }

  // Small bubbles are hard to make out, so the one pointed at is also shown enlarged.
  function magnify(bubble) {
    document.querySelector(".magnifier")?.remove();
    if (!bubble?.matches(".bubble") || bubble.offsetWidth > 80 || !matchMedia("(hover: hover)").matches) return;
    const lens = Object.assign(document.createElement("div"), { className: "magnifier", ariaHidden: "true" });
    lens.append(bubble.firstElementChild.cloneNode(), bubble.firstElementChild.alt ?? "");
    const box = bubble.getBoundingClientRect();
    document.body.append(lens);
    const above = box.top - lens.offsetHeight - 10;
    const left = box.left + box.width / 2 - lens.offsetWidth / 2;
    lens.style.left = `${Math.max(8, Math.min(left, innerWidth - lens.offsetWidth - 8))}px`;
    lens.style.top = `${above > 8 ? above : box.bottom + 10}px`;
  }

  function point(element) {
    if (element === pointed) return;
    pointed = element;
    mark();
    magnify(element);
  }

  // The focus goes into the panel that opens, and comes back when it closes.
  let opener = null;
  let entering = false;

  function select(exemplar) {
    entering = exemplar !== null;
    if (entering) opener = document.activeElement;
    else opener?.focus({ preventScroll: true });
    dmmd.setParameter("exemplar", exemplar);
  }

  dmmd.on("drawn", "#exemplar", (panel) => {
    if (entering) panel.querySelector("[data-deselect]")?.focus({ preventScroll: true });
    entering = false;
  });

  for (const type of ["pointerover", "focusin"]) {
    document.addEventListener(type, (event) => point(event.target.closest?.("[data-exemplar]") ?? null));
  }
  for (const type of ["scroll", "navigated"]) document.addEventListener(type, () => magnify(null));
  for (const type of ["drawn", "navigated"]) document.addEventListener(type, mark);
  dmmd.on("click", "[data-exemplar]", ({ dataset }) => select(dataset.exemplar === selected() ? null : dataset.exemplar));
  dmmd.on("click", "[data-deselect]", () => select(null));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && selected() !== null && !event.target.closest("[role=dialog]")) select(null);
  });

  dmmd.chartClicked = (click) => {
    const exemplar = click?.points[0].customdata;
    if (exemplar !== undefined) select(exemplar);
    return null; // So that the same bar can be clicked again.
  };
})();
