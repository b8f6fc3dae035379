// The browser half of `Fragment` in web/markup.py.
window.dmmd ??= {};

dmmd.Fragment = function Fragment({ markup }) {
  const element = React.useRef(null);
  React.useLayoutEffect(() => {
    // A redraw replaces the focused link or button, so hand the focus to its successor.
    const focused = element.current.contains(document.activeElement) ? document.activeElement : null;
    element.current.innerHTML = markup;
    const identity = (control) => control.id || control.getAttribute("aria-label");
    if (focused && identity(focused)) {
      const controls = [...element.current.querySelectorAll("a, button, input, select")];
      controls.find((control) => identity(control) === identity(focused))?.focus({ preventScroll: true });
    }
    element.current.dispatchEvent(new Event("drawn", { bubbles: true }));
  }, [markup]);
  return React.createElement("div", { ref: element, className: "fragment" });
};

// One listener serves every matching element, however often it is redrawn.
dmmd.on = (type, selector, handle) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
