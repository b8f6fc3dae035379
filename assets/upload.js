// Sends dropped or picked folders to web/api/uploads.py in batches, and archives in pieces; then has them imported.
(() => {
  const FILES_PER_BATCH = 200;
  const BYTES_PER_BATCH = 16e6;
  const BATCHES_AT_ONCE = 3;
  const TRIES = 6;
  const CANCELLED = "cancelled";
  let running = null;

  const uploads = () => dmmd.at("/api/v1/uploads");

  const { Refusal } = dmmd;
  dmmd.isUploading = () => running !== null;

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

  const post = (url, signal, body) => dmmd.request("POST", url, body, signal);

  async function retried(signal, attempt, afterFailure) {
    for (let tries = 1; ; tries++) {
      try {
        return await attempt();
      } catch (error) {
        if (error instanceof Refusal || signal.aborted || tries === TRIES) throw error;
        await afterFailure?.();
        await new Promise((resume) => setTimeout(resume, 300 * tries ** 2));
      }
    }
  }

  function sendBatch(url, signal, batch) {
    const sendable = () => batch.filter(({ unsent }) => !unsent);
    const attempt = () => {
      const unsent = batch.filter(({ unsent }) => unsent).map(({ path, unsent }) => [path, unsent]);
      const form = new FormData();
      form.set("paths", JSON.stringify(sendable().map(({ path }) => path)));
      form.set("unsent", JSON.stringify(Object.fromEntries(unsent)));
      for (const { file } of sendable()) form.append("files", file, "file");
      return post(url, signal, form);
    };
    // One file that cannot be read fails the whole request, just as the network would.
    const probe = (each) => each.file.slice(0, 1).arrayBuffer().catch(() => (each.unsent = "unreadable"));
    return retried(signal, attempt, () => Promise.all(sendable().map(probe)));
  }

  // The server answers every piece with how much it has, so an empty first piece finds where to go on.
  async function sendArchive(base, signal, { path, file }, report) {
    const name = encodeURIComponent(path);
    for (let offset = 0, length = 0; offset < file.size; length = BYTES_PER_BATCH) {
      const piece = () => post(`${base}/archive?name=${name}&offset=${offset}`, signal, file.slice(offset, offset + length));
      offset = (await retried(signal, piece)).size;
      report(`Uploading ${path}`, offset / file.size);
    }
  }

  // Starts the job that makes datasets or a monitor's batch of what was sent, and follows it to its end.
  async function importJob(route, asked, signal, report) {
    let job = await retried(signal, () => post(route, signal, asked));
    const url = dmmd.at(`/api/v1/jobs/${job.id}`);
    signal.addEventListener("abort", () => signal.reason === CANCELLED && post(`${url}/cancel`).catch(() => dmmd.notify("The import could not be cancelled, and may still finish.", true)));
    while (["queued", "running"].includes(job.state)) {
      if (job.no_worker) report("No worker is running. This will go on when one is started, by dmmd serve or dmmd worker.");
      else report(`${job.stage || "Waiting to read the files"}…`, job.fraction || undefined);
      await new Promise((resume) => setTimeout(resume, 250));
      job = await retried(signal, () => dmmd.request("GET", url, undefined, signal));
    }
    if (job.state !== "done") throw new Refusal(job.error ?? "The import was cancelled.");
    return job;
  }

  // The same files give the same fingerprint in any order, which is how an interrupted upload is found again.
  function fingerprint(found) {
    const sums = [0, 0];
    for (const { path, file } of found) {
      const text = `${path} ${file?.size} ${file?.lastModified}`;
      for (const [i, prime] of [16777619, 2654435761].entries()) {
        let hash = 2166136261;
        for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ (hash >>> 15) ^ text.charCodeAt(at), prime);
        sums[i] = (sums[i] + hash) >>> 0;
      }
    }
    return [found.length, ...sums].join("-");
  }

  async function sendFiles(source, { largestFile, archives: archiveSuffixes, containers }, signal, report) {
    const found = [];
    for await (const { path, file } of source) {
      signal.throwIfAborted();
      if (!hidden(path)) found.push({ path, file, unsent: !file ? "unreadable" : file.size > Number(largestFile) ? "large" : null });
      if (found.length % 100 === 0) report(`Found ${found.length.toLocaleString()} files…`);
    }
    if (!found.length) throw new Refusal("There are no files in that folder. Choose a folder that holds images.");

    const { id, received } = await post(`${uploads()}?fingerprint=${fingerprint(found)}`, signal);
    const there = new Set(received);
    const endsIn = (path, suffixes) => suffixes.split(" ").some((suffix) => path.toLowerCase().endsWith(suffix));
    const goesInPieces = ({ path, file, unsent }) =>
      (file && !path.includes("/") && endsIn(path, archiveSuffixes)) || (unsent === "large" && endsIn(path, containers));
    const archives = new Set(found.filter(goesInPieces));
    const missing = found.filter((each) => !archives.has(each) && !there.has(each.path.normalize()));
    const waiting = batches(missing);
    let done = found.length - missing.length;
    const tell = () => report(`Uploaded ${done.toLocaleString()} of ${found.length.toLocaleString()} files`, done / found.length);
    const lane = async () => {
      for (const batch of waiting) {
        tell();
        await sendBatch(`${uploads()}/${id}/files`, signal, batch);
        done += batch.length;
      }
    };
    await Promise.all(Array.from({ length: BATCHES_AT_ONCE }, lane));
    for (const archive of archives) await sendArchive(`${uploads()}/${id}`, signal, archive, report);
    return { upload: id, archives: [...archives].map(({ path }) => path) };
  }

  // `source` is some files, or a path on the server.
  async function upload(zone, source) {
    if (running) return dmmd.notify("That was not added, since another upload is under way. Add it once this one is done.", true);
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
      const { signal } = running;
      const asked = typeof source === "string" ? { path: source } : await sendFiles(source, zone.dataset, signal, report);
      const { datasets: added, batch, is_new: isNew } = await importJob(zone.dataset.batches ?? dmmd.at("/api/v1/datasets"), asked, signal, report);
      if (batch) {
        if (!isNew) dmmd.notify("That batch was added before, and counts once.");
        return zone.isConnected && dmmd.obey({ url: `?batch=${batch}` });
      }
      const next = new URL(location.pathname === dmmd.at("/new") ? location : dmmd.at("/new"), location);
      for (const name of ["datasets", "added"]) next.searchParams.set(name, [next.searchParams.get(name), ...added].filter(Boolean));
      dmmd.go(next);
    } catch (error) {
      if (error instanceof Refusal) problem.textContent = error.message;
      else if (!running.signal.aborted) problem.textContent = `The upload stopped: ${error.message}. Drop the same files again, and it will go on from where it was.`;
      running.abort();
    } finally {
      zone.classList.remove("is-busy");
      running = null;
    }
  }

  dmmd.on("change", ".dropzone [type=file]", (input) => {
    const picked = [...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
    input.value = "";
    upload(input.closest(".dropzone"), picked);
  });
  dmmd.on("submit", ".dropzone .import", (form, event) => {
    event.preventDefault();
    upload(form.closest(".dropzone"), form.elements.path.value.trim());
  });
  // A model's predictions are read at once.
  dmmd.on("change", "[data-post]", async (input) => {
    const [file] = input.files;
    const [problem, label] = [input.closest(".card").querySelector(".problem"), input.previousElementSibling];
    const idle = label.textContent;
    [problem.textContent, label.textContent] = ["", "Reading…"];
    try {
      const { model } = await post(`${input.dataset.post}?name=${encodeURIComponent(file.name)}`, undefined, file);
      if (model === null) dmmd.notify("The labels were added.");
      else dmmd.setParameter("model", model);
      dmmd.obey({ redraw: true });
      scrollTo(0, 0);
    } catch (error) {
      problem.textContent = error instanceof Refusal ? error.message : `The file could not be sent: ${error.message}.`;
    } finally {
      [input.value, label.textContent] = ["", idle];
    }
  });
  dmmd.on("click", "[data-stop-upload]", () => running?.abort(CANCELLED));

  // The whole page takes a drop: one that narrowly missed would make the browser leave it.
  // Without "dragenter", a drop is lost if the pointer has only just reached another element.
  for (const type of ["dragenter", "dragover", "dragleave", "drop"]) {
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
