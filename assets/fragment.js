// The browser half of `Fragment` in web/markup.py.
window.dmmd ??= {};

dmmd.Fragment = function Fragment({ markup }) {
  const element = React.useRef(null);
  React.useLayoutEffect(() => {
    element.current.innerHTML = markup;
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
