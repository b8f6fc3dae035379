// Small things that the page does by itself: controls, copying links, and light or dark.
(() => {
  // Arrow keys change a closed menu at every step, so then it waits for Enter, for the focus to leave, or for a pause.
  const PAUSE = 3000;
  let [isStepping, stepped, timer] = [false, null, 0];
  const submit = (input) => input.form.isConnected && input.form.requestSubmit();
  function settle() {
    const menu = stepped;
    [isStepping, stepped] = [false, null];
    if (menu) submit(menu);
  }
  dmmd.on("keydown", "select[data-submit-on-change]", (menu, { key }) => (key === "Enter" ? settle() : (isStepping = true)));
  dmmd.on("focusout", "select[data-submit-on-change]", settle);
  for (const type of ["keyup", "pointerdown"]) document.addEventListener(type, () => (isStepping = false));
  dmmd.on("change", "[data-submit-on-change]", (input) => {
    clearTimeout(timer);
    stepped = input;
    if (isStepping) timer = setTimeout(settle, PAUSE);
    else settle();
  });
  dmmd.on("change", "[data-parameter]", (input) => input.isConnected && dmmd.setParameter(input.dataset.parameter, (input.checked !== false && input.value) || null));
  dmmd.on("click", "[data-scroll-to]", ({ dataset }) => {
    const target = document.getElementById(dataset.scrollTo);
    target.focus({ preventScroll: true });
    target.scrollIntoView({ behavior: "smooth" });
  });
  dmmd.on("click", "[data-close-dialog]", () => dash_clientside.set_props("dialog", { opened: false }));

  // The “More” menu closes on Escape, and on any click but one on its own button.
  const closeMenu = () => document.querySelector(".more[open]")?.removeAttribute("open");
  document.addEventListener("click", ({ target }) => target.closest(".more summary") || closeMenu());
  document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenu());

  // On a narrow screen, the pair that a square opens lies below the matrix.
  let pairChosen = false;
  dmmd.on("click", ".matrix a", () => (pairChosen = true));
  dmmd.on("drawn", "#view", (view) => {
    if (pairChosen) view.querySelector(".overview .finding")?.scrollIntoView({ block: "nearest", behavior: "smooth" });
    pairChosen = false;
  });

  async function copy(button) {
    const text = button.dataset.copy || location.href;
    let copied = true;
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // Over plain HTTP there is no clipboard, but the old command still works.
      const field = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
      button.after(field);
      field.select();
      copied = document.execCommand("copy");
      field.remove();
      button.focus();
    }
    if (!copied) return;
    const label = button.querySelector("span");
    label.dataset.idle ??= label.textContent;
    button.style.minWidth = `${button.offsetWidth}px`;
    label.textContent = "Copied";
    setTimeout(() => (label.textContent = label.dataset.idle), 4000);
  }

  dmmd.on("click", "[data-copy]", copy);
  dmmd.on("drawn", ".fragment", (fragment) => fragment.querySelectorAll("[data-copy-now]").forEach(copy));

  // Mantine keeps the choice under this key, and listens for it to change.
  dmmd.on("click", "[data-theme-switch]", () => {
    const key = "mantine-color-scheme-value";
    const newValue = document.documentElement.dataset.mantineColorScheme === "dark" ? "light" : "dark";
    localStorage.setItem(key, newValue);
    dispatchEvent(new StorageEvent("storage", { key, newValue, storageArea: localStorage }));
  });
})();
