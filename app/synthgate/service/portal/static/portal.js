// The two things that plain HTML cannot do: upload with progress, and follow work as it runs.

function upload(zone, file) {
  const bar = zone.querySelector("progress");
  const status = zone.querySelector("[role=status]");
  const fail = (message) => {
    bar.hidden = true;
    status.textContent = message;
    zone.classList.add("bad");
  };
  zone.classList.remove("bad");
  if (file.size > Number(zone.dataset.mostBytes)) return fail(zone.dataset.tooLarge);

  bar.hidden = false;
  bar.value = 0;
  status.textContent = `Uploading ${file.name}`;
  const request = new XMLHttpRequest(); // fetch reports no progress on an upload
  request.open("POST", `${zone.dataset.upload}?filename=${encodeURIComponent(file.name)}`);
  request.setRequestHeader("X-CSRF-Token", zone.dataset.token);
  request.setRequestHeader("Accept", "application/json");
  request.responseType = "json";
  request.upload.onprogress = (event) => (bar.value = event.loaded / (event.total || 1));
  request.onerror = () => fail("The upload did not finish. Check your connection and try again.");
  request.onload = () => {
    if (request.response?.location) location.assign(request.response.location);
    else fail(request.response?.detail ?? `The upload was refused (HTTP ${request.status}).`);
  };
  request.send(file);
}

for (const zone of document.querySelectorAll("[data-upload]")) {
  const input = zone.querySelector("input");
  input.addEventListener("change", () => {
    if (input.files.length) upload(zone, input.files[0]);
    input.value = "";
  });
  // Anywhere on the page, as a near miss would make the browser open the file.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (event.dataTransfer.files.length) upload(zone, event.dataTransfer.files[0]);
  });
}

async function follow(panel) {
  const bar = panel.querySelector("progress");
  const status = panel.querySelector("[role=status]");
  for (;;) {
    try {
      // The service holds each answer for a moment, which paces this loop.
      const answer = await fetch(panel.dataset.follow, { headers: { Accept: "application/json" } });
      if (answer.status >= 500 || answer.status === 429) throw new Error("unavailable");
      const work = await answer.json();
      if (!answer.ok || work.ended) return location.reload();
      if (work.progress) bar.value = work.progress;
      if (status.textContent !== work.stage) status.textContent = work.stage;
    } catch {
      status.textContent = "The service is not answering. Your work is safe; trying again.";
      await new Promise((resume) => setTimeout(resume, 3000));
    }
  }
}

document.querySelectorAll("[data-follow]").forEach(follow);
