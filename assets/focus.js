// A redraw replaces the focused control. Its successor gets the focus, or failing that the part of the page that held it.
(() => {
  let last = null;
  let holders = [];

  const identity = ({ id, dataset, ariaLabel }) => id || (dataset.action ? dataset.action + dataset.id_ : ariaLabel);

  function restore() {
    if (!last || last.isConnected || document.activeElement !== document.body) return;
    const holder = holders.map((id) => document.getElementById(id)).find(Boolean);
    const controls = identity(last) && holder ? [...holder.querySelectorAll("a, button, input, select")] : [];
    const successor = controls.find((control) => identity(control) === identity(last));
    if (holder && !successor) holder.tabIndex = -1;
    (successor ?? holder)?.focus({ preventScroll: true });
  }

  document.addEventListener("focusin", ({ target }) => {
    if (target.closest("[role=dialog]")) return;
    [last, holders] = [target, []];
    for (let each = target; (each = each.parentElement?.closest("[id]")); ) holders.push(each.id);
  });
  document.addEventListener("pointerdown", ({ target }) => target.closest("[role=dialog]") || (last = null));
  new MutationObserver(restore).observe(document.body, { childList: true, subtree: true });
})();
