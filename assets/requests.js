// Every change goes to a JSON route of web/api, and every failure is shown. `sends` and `opens` in web/markup.py
// write the attributes that are read here.
(() => {
  const UNREACHABLE = "The server cannot be reached. Check the connection, and try again.";

  // The server answered, and said no. Trying again will not help.
  dmmd.Refusal = class extends Error {};

  dmmd.notify = (message, problem = false) => {
    // With its text as its id, a message that keeps coming is shown once.
    const notice = { action: "show", id: message, message, color: problem ? "red" : "gray", withBorder: true };
    dash_clientside.set_props("notices", { sendNotifications: [{ ...notice, autoClose: problem ? 12000 : 4000 }] });
  };

  // `body` is a file or a form, or else a value to send as JSON.
  dmmd.request = async (method, url, body, signal) => {
    const isJson = body !== undefined && !(body instanceof Blob || body instanceof FormData);
    const headers = isJson ? { "Content-Type": "application/json" } : {};
    const response = await fetch(url, { method, headers, signal, body: isJson ? JSON.stringify(body) : body });
    if (response.ok) return response.status === 204 ? null : response.json();
    if (response.status === 401) throw new dmmd.Refusal("You are logged out. Reload the page to log in.");
    if (response.status === 413) throw new dmmd.Refusal("The server, or a proxy before it, refuses uploads of this size.");
    const { error } = await response.json().catch(() => ({}));
    if (error && response.status !== 500) throw new dmmd.Refusal(error);
    throw Object.assign(new Error(`the server answered ${response.status}`), { explanation: error });
  };

  const explain = (error) => (error instanceof dmmd.Refusal ? error.message : (error.explanation ?? UNREACHABLE));

  // Dash keeps quiet when the request behind a view fails.
  dmmd.callbackEnded = (callback, { error }) => {
    if (!error || callback.clientside_function) return;
    document.body.classList.remove("is-arriving");
    dmmd.notify(`This page could not be updated. ${UNREACHABLE}`, true);
  };

  function openDialog(element) {
    const asked = { ...JSON.parse(element.dataset.dialog), query: location.search, origin: location.origin };
    dash_clientside.set_props("ask", { data: { ...asked, at: performance.now() } });
  }

  const chosenDatasets = () => new URLSearchParams(location.search).get("datasets")?.split(",").filter(Boolean) ?? [];

  const AFTERWARDS = {
    nothing: () => {},
    redraw: () => dmmd.obey({ redraw: true }),
    reload: () => dmmd.obey({}),
    home: () => dmmd.obey({ url: dmmd.at("/") }),
    open: ({ url }) => dmmd.obey({ url }),
    "open this view": ({ url }) => {
      const view = new URLSearchParams(location.search).get("view");
      dmmd.obey({ url: view ? `${url}?${new URLSearchParams({ view })}` : url });
    },
    answer: (job, form) => {
      dmmd.obey({ url: `${location.pathname}?${new URLSearchParams({ view: "ask", text: form.elements.text.value })}` });
      form.reset();
    },
    dialog: (answer, element) => openDialog(element),
    // Nothing can draw it again, so it goes straight into the dialog.
    "show token": ({ token }, form) => {
      const shown = form.nextElementSibling;
      shown.querySelector("input").value = shown.querySelector("[data-copy]").dataset.copy = token;
      [form.hidden, shown.hidden] = [true, false];
      shown.querySelector("[data-copy]").focus();
    },
    merged: ({ merged }) => {
      const url = new URL(location);
      url.searchParams.set("datasets", [...new Set(chosenDatasets().map((id) => merged[id] ?? id))]);
      dmmd.obey({ url: url.href, replace: true });
    },
  };

  // Resolves to whether it worked. Meanwhile, the same element sends nothing more.
  async function send(element, { method, url, body, then, notice }) {
    if (element.ariaBusy === "true") return false;
    element.ariaBusy = "true";
    try {
      AFTERWARDS[then](await dmmd.request(method, url, body), element);
      if (notice) dmmd.notify(notice);
      return true;
    } catch (error) {
      dmmd.notify(`That was not done. ${explain(error)}`, true);
      return false;
    } finally {
      element.ariaBusy = null;
    }
  }

  dmmd.on("click", "button[data-request]", (button, event) => event.detail > 1 || send(button, JSON.parse(button.dataset.request)));
  dmmd.on("click", "button[data-dialog]:not([data-request])", openDialog);
  dmmd.on("submit", "form[data-request]", async (form, event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    const request = JSON.parse(form.dataset.request);
    const body = { ...request.body };
    // Where the body has a list, the fields of that name are added to it.
    for (const [name, value] of new FormData(form)) body[name] = Array.isArray(body[name]) ? [...body[name], value] : value;
    const saved = await send(form, { ...request, body });
    for (const field of form.querySelectorAll("[name]")) field.ariaInvalid = saved ? null : "true";
  });

  // Ticks outlast the turn of a page.
  const ticked = new Set();
  dmmd.on("change", "[data-choose-datasets] [name=chosen]", ({ checked, value }) => (checked ? ticked.add(value) : ticked.delete(value)));
  dmmd.on("drawn", "#kept-datasets", (list) => list.querySelectorAll("[name=chosen]").forEach((box) => (box.checked = ticked.has(box.value))));
  dmmd.on("submit", "form[data-choose-datasets]", (form, event) => {
    event.preventDefault();
    if (!ticked.size) return dmmd.notify("Tick the datasets to compare first.", true);
    dmmd.go(`${dmmd.at("/new")}?datasets=${[...ticked]}`);
    ticked.clear();
  });

  // Into the address, for a reload; see web/pages/settings_form.py. Nothing need be drawn again.
  dmmd.keepSettings = (changes) => {
    const url = new URL(location);
    if (url.pathname !== dmmd.at("/new") || changes.length > 1) return; // Several at once are the form arriving.
    for (const { prop_id: id, value } of changes) url.searchParams.set(`set.${JSON.parse(id.replace(/\.value$/, "")).setting}`, JSON.stringify(value ?? null));
    history.replaceState(null, "", url);
  };

  // The setup page's Compare button. The address holds the datasets, the split and the types; `fields` the rest.
  dmmd.compare = (fields, menus) => {
    if (dmmd.isUploading()) return dmmd.notify("An upload is still under way. Compare once it is listed, or cancel it.", true);
    const query = new URLSearchParams(location.search);
    const datasets = chosenDatasets().filter((id) => document.querySelector(`.chosen [data-usable="${CSS.escape(id)}"]`));
    // What a menu no longer offers is not shown as chosen either.
    const shown = fields.map(({ id, value }, i) => {
      const isOffered = (each) => !menus[i].value || menus[i].value.some((option) => option.value === each);
      return [id.setting, Array.isArray(value) ? value.filter(isOffered) : isOffered(value) ? value : null];
    });
    const { pool, candidates, reference, generated, ...settings } = Object.fromEntries(shown.filter(([, value]) => (value ?? "") !== ""));
    const types = [...query].filter(([name, type]) => name.startsWith("type.") && type).map(([name, type]) => [name.slice(5), type]);
    Object.assign(settings, { group_by: query.get("group") || null, boxes: Boolean(query.get("boxes")), column_types: Object.fromEntries(types) });
    const url = dmmd.at("/api/v1/comparisons");
    const chosen = settings.group_by ? { settings: { ...settings, candidates, reference, generated } } : { settings, candidates, reference, generated };
    const request = query.has("extends")
      ? { url: `${url}/${encodeURIComponent(query.get("extends"))}/extend`, body: { datasets } }
      : { url, body: { datasets, pool, ...chosen } };
    send(document.getElementById("start"), { ...request, method: "POST", then: "open" });
  };
})();
