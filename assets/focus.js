// A redraw replaces the focused control. Its successor gets the focus, or failing that the part of the page that held it.
(() => {
  const last = { dialog: null, page: null };
  const IDENTITIES = [
    ({ id }) => id,
    ({ ariaLabel }) => ariaLabel,
    ({ dataset }) => dataset.request ?? dataset.dialog ?? dataset.parameter ?? dataset.select ?? dataset.exemplar,
    ({ href, name }) => href ?? name,
    ({ textContent }) => textContent,
  ];

  function handOver({ control, holders }) {
    const holder = holders.map((id) => document.getElementById(id)).find(Boolean);
    if (!holder) return;
    const controls = [...holder.querySelectorAll(control.localName)];
    const successor = IDENTITIES.map((of) => of(control) && controls.find((each) => of(each) === of(control))).find(Boolean);
    if (!successor) holder.tabIndex = -1;
    (successor ?? holder).focus({ preventScroll: true });
    if (successor && typeof control.selectionStart === "number") {
      successor.value = control.value; // Typing may have gone on meanwhile.
      successor.setSelectionRange(control.selectionStart, control.selectionEnd);
    }
  }

  document.addEventListener("focusin", ({ target }) => {
    const dialog = target.closest("[role=dialog]");
    const holders = [];
    for (let each = target; (each = each.parentElement?.closest("[id]")) && (dialog ?? document).contains(each); ) holders.push(each.id);
    last[dialog ? "dialog" : "page"] = { control: target, holders };
  });
  document.addEventListener("pointerdown", ({ target }) => (last[target.closest("[role=dialog]") ? "dialog" : "page"] = null));
  new MutationObserver(() => {
    const lost = last[document.querySelector("[role=dialog]") ? "dialog" : "page"];
    if (lost && !lost.control.isConnected && document.activeElement === document.body) handOver(lost);
  }).observe(document.body, { childList: true, subtree: true });
})();
