// Sends dropped or picked folders to web/routes.py in batches.
(() => {
  const FILES_PER_BATCH = 200;
  const BYTES_PER_BATCH = 16e6;
  const BATCHES_AT_ONCE = 3;
  const TRIES = 4;
  let running = null;

  class Refusal extends Error {}

  // The server ignores clutter too; this only saves sending a whole .git folder.
  const hidden = (path) => path.split("/").some((part) => part.startsWith("."));

  async function* filesUnder(entry) {
    if (entry.name.startsWith(".")) return;
    if (entry.isFile) {
      yield { path: entry.fullPath.slice(1), file: await new Promise((found) => entry.file(found, () => found(null))) };
      return;
    }
    const reader = entry.createReader();
    // Each call gives only the next hundred or so.
    for (let children; (children = await new Promise((read, fail) => reader.readEntries(read, fail))).length; ) {
      for (const child of children) yield* filesUnder(child);
    }
  }

  // Two dropped folders may have one name, as train/images and live/images do.
  async function* filesDropped(entries) {
    const seen = new Map();
    for (const entry of entries) {
      seen.set(entry.name, (seen.get(entry.name) ?? 0) + 1);
      const name = seen.get(entry.name) > 1 ? `${entry.name} (${seen.get(entry.name)})` : entry.name;
      for await (const { path, file } of filesUnder(entry)) yield { path: name + path.slice(entry.name.length), file };
    }
  }

  function* batches(found) {
    let batch = [];
    let bytes = 0;
    for (const each of found) {
      const size = each.unsent ? 0 : each.file.size;
      if (batch.length === FILES_PER_BATCH || (batch.length && bytes + size > BYTES_PER_BATCH)) {
        yield batch;
        [batch, bytes] = [[], 0];
      }
      batch.push(each);
      bytes += size;
    }
    if (batch.length) yield batch;
  }

  async function post(url, signal, body) {
    const response = await fetch(url, { method: "POST", body, signal });
    if (response.ok) return response.json();
    if (response.status === 401) throw new Refusal("You are logged out. Reload the page to log in.");
    if (response.status === 413) throw new Refusal("The server, or a proxy before it, refuses uploads of this size.");
    if (response.status === 400) throw new Refusal((await response.json()).error);
    throw new Error(`the server answered ${response.status}`);
  }

  async function sendBatch(url, signal, batch) {
    for (let attempt = 1; ; attempt++) {
      const sent = batch.filter(({ unsent }) => !unsent);
      const unsent = batch.filter(({ unsent }) => unsent).map(({ path, unsent }) => [path, unsent]);
      const form = new FormData();
      form.set("paths", JSON.stringify(sent.map(({ path }) => path)));
      form.set("unsent", JSON.stringify(Object.fromEntries(unsent)));
      for (const { file } of sent) form.append("files", file, "file");
      try {
        return await post(url, signal, form);
      } catch (error) {
        if (error instanceof Refusal || signal.aborted || attempt === TRIES) throw error;
        // One file that cannot be read fails the whole request, just as the network would.
        for (const each of sent) await each.file.slice(0, 1).arrayBuffer().catch(() => (each.unsent = "unreadable"));
        await new Promise((resume) => setTimeout(resume, 500 * attempt ** 2));
      }
    }
  }

  async function transfer(source, largest, signal, report) {
    const found = [];
    for await (const { path, file } of source) {
      signal.throwIfAborted();
      if (!hidden(path)) found.push({ path, file, unsent: !file ? "unreadable" : file.size > largest ? "large" : null });
      if (found.length % 100 === 0) report(`Found ${found.length.toLocaleString()} files…`);
    }
    if (!found.length) throw new Refusal("There are no files in that folder. Choose a folder that holds images.");

    const { id } = await post("/uploads", signal);
    const waiting = batches(found);
    let done = 0;
    const tell = () => report(`Uploaded ${done.toLocaleString()} of ${found.length.toLocaleString()} files`, done / found.length);
    tell();
    const lane = async () => {
      for (const batch of waiting) {
        await sendBatch(`/uploads/${id}/files`, signal, batch);
        done += batch.length;
        tell();
      }
    };
    await Promise.all(Array.from({ length: BATCHES_AT_ONCE }, lane));
    return (await post(`/uploads/${id}/finish`, signal)).datasets;
  }

  async function upload(zone, source) {
    if (running) return;
    running = new AbortController();
    const [status, bar, problem] = ["[role=status]", "progress", ".problem"].map((part) => zone.querySelector(part));
    const report = (text, fraction) => {
      status.textContent = text;
      if (fraction === undefined) bar.removeAttribute("value");
      else bar.value = fraction;
    };
    problem.textContent = "";
    report("Looking through the folders…");
    zone.classList.add("is-busy");
    try {
      const added = await transfer(source, Number(zone.dataset.largestFile), running.signal, report);
      const next = new URL(location.pathname === "/new" ? location : "/new", location);
      next.searchParams.set("datasets", [next.searchParams.get("datasets"), ...added].filter(Boolean));
      dmmd.go(next);
    } catch (error) {
      if (error instanceof Refusal) problem.textContent = error.message;
      else if (!running.signal.aborted) problem.textContent = `The upload stopped: ${error.message}. Check that the server is running, and try again.`;
      running.abort();
    } finally {
      zone.classList.remove("is-busy");
      running = null;
    }
  }

  dmmd.on("change", ".dropzone input", (input) => {
    const picked = [...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
    input.value = "";
    upload(input.closest(".dropzone"), picked);
  });
  dmmd.on("click", "[data-stop-upload]", () => running?.abort());

  // The whole page takes a drop: one that narrowly missed would make the browser leave it.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      const zone = document.querySelector(".dropzone");
      if (!zone || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("is-over", type === "dragover");
      if (type !== "drop") return;
      upload(zone, filesDropped([...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean)));
    });
  }
  addEventListener("beforeunload", (event) => running && event.preventDefault());
})();
