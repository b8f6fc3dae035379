// The address bar holds the state of the page. This keeps Dash's stores in step with it.
(() => {
  let shown = {};

  // These say what is open in the side panel, and leave the view as it is.
  const SELECTION = ["exemplar", "item", "pick", "of", "page"];

  function current() {
    const parameters = [...new URLSearchParams(location.search)];
    const part = (selects) => new URLSearchParams(parameters.filter(([name]) => SELECTION.includes(name) === selects)).toString();
    return { path: location.pathname, query: part(false), selection: part(true) };
  }

  const store = (id, data) => dash_clientside.set_props(id, { data });
  // A store only tells of changes, so a value that must be told again differs in a way that a query ignores.
  let repeats = 0;
  const again = (query) => query + "&".repeat(++repeats);

  function follow({ afresh = false } = {}) {
    const before = shown;
    shown = current();
    if (afresh || shown.path !== before.path || document.body.classList.contains("is-arriving")) {
      document.body.classList.add("is-arriving");
      store("location", { ...shown, at: performance.now() });
    } else {
      if (shown.query !== before.query) store("query", shown.query);
      if (shown.selection !== before.selection) store("selection", shown.selection);
    }
    document.dispatchEvent(new Event("navigated"));
  }

  // With the prefix under which the dashboard is served.
  dmmd.at = (path) => JSON.parse(document.getElementById("_dash-config").textContent).requests_pathname_prefix + path.slice(1);

  // An address that names no view shows the first.
  function viewIn({ search }) {
    return new URLSearchParams(search).get("view") ?? document.querySelector(".tabs a")?.id.replace("tab-", "");
  }

  dmmd.go = (address, options = {}) => {
    const url = new URL(address, location);
    const elsewhere = url.pathname !== location.pathname;
    // A link may have been drawn before the setup page's settings were last changed.
    for (const [name, value] of elsewhere ? [] : new URLSearchParams(location.search)) if (name.startsWith("set.")) url.searchParams.set(name, value);
    const otherView = viewIn(url) !== viewIn(location);
    if (url.href !== location.href) history[options.replace ? "replaceState" : "pushState"](null, "", url);
    if (elsewhere || otherView) scrollTo(0, 0);
    follow(options);
  };

  const readable = (url) => Object.assign(url, { search: url.search.replaceAll("%2C", ",").replaceAll("%3A", ":") });

  dmmd.setParameter = (name, value) => {
    const url = new URL(location);
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
    dmmd.go(readable(url));
  };

  dmmd.setSelection = (query) => {
    const url = new URL(location);
    for (const name of SELECTION) url.searchParams.delete(name);
    for (const [name, value] of new URLSearchParams(query)) url.searchParams.set(name, value);
    dmmd.go(readable(url));
  };

  dmmd.selection = () => shown.selection;

  dmmd.controlChanged = (name, value) => {
    dmmd.setParameter(name, value);
    return dash_clientside.no_update;
  };

  // Carries out web/replies.py, and what follows a request. With no order, which is how the app starts, it draws the page.
  dmmd.obey = (order) => {
    if (order?.problem) return dmmd.notify(order.problem, true);
    if (order) dash_clientside.set_props("dialog", { opened: false });
    if (order?.redraw) {
      store("query", again(shown.query));
      store("selection", again(shown.selection));
    } else if (order?.url) {
      dmmd.go(order.url, { replace: order.replace, afresh: new URL(order.url, location).href === location.href });
    } else {
      follow({ afresh: true });
    }
  };

  addEventListener("popstate", () => follow());

  dmmd.on("click", "a:is([href^='/'], [href^='?']):not([target], [download])", (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    if (!link.dataset.select) dmmd.go(link.href); // Such a link opens the side panel, and leaves the view as it is.
  });

  // On a phone, the row of tabs scrolls.
  dmmd.on("drawn", "#toolbar", (toolbar) => {
    const tab = toolbar.querySelector(".tabs [aria-current]");
    if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - (innerWidth - tab.offsetWidth) / 2;
  });

  dmmd.on("drawn", "#page", (page, { target }) => {
    if (!target.querySelector("h1")) return;
    document.body.classList.remove("is-arriving");
    const title = target.querySelector("[data-page-title]")?.textContent;
    document.title = title ? `${title} · dmmd-dash` : "dmmd-dash";
  });
})();
