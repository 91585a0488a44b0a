"use strict";
// Fills in the explorer's results as they arrive, and lets a group be painted.

const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 1000;

async function collect(wait) {
  const keys = new Set([...document.querySelectorAll("[data-waits-for]")].map((slot) => slot.dataset.waitsFor));
  if (!keys.size) return;
  const notice = document.getElementById("notice");
  try {
    const query = new URLSearchParams([...keys].map((key) => ["step", key]));
    const response = await fetch(`${notice.dataset.news}?${query}`);
    // The exploration has gone, or the login has run out.
    if (response.status === 404 || response.redirected) return location.reload();
    const news = await response.json();
    if (notice.innerHTML !== news.notice) notice.innerHTML = news.notice;
    for (const html of news.slots) {
      const slot = document.createRange().createContextualFragment(html).firstElementChild;
      document.getElementById(slot.id)?.replaceWith(slot);
    }
    if (!document.querySelector("[data-waits-for]")) document.getElementById("stop")?.remove();
    if (!news.slots.length) return location.reload();
  } catch {
    // The server may be restarting.
  }
  setTimeout(collect, wait, Math.min(wait * 1.1, LONGEST_WAIT_MS));
}
collect(FIRST_WAIT_MS);

// A stroke sets every block that it crosses to the opposite of the one where it began.
let painting = null;
addEventListener("pointerdown", (event) => {
  if (event.button || !event.target.matches(".blocks input")) return;
  painting = { checked: !event.target.checked, x: event.clientX, y: event.clientY };
  event.target.checked = painting.checked;
});
addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
  if (!painting) return;
  const steps = Math.ceil(Math.hypot(x - painting.x, y - painting.y) / 4);
  for (let step = 1; step <= steps; step++) {
    const share = step / steps;
    const block = document.elementFromPoint(painting.x + (x - painting.x) * share, painting.y + (y - painting.y) * share);
    if (block?.matches(".blocks input")) block.checked = painting.checked;
  }
  Object.assign(painting, { x, y });
});
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (painting = null));

addEventListener("click", (event) => {
  // The pointer has set the block already. A click from the keyboard has no detail.
  if (event.detail && event.target.matches(".blocks input")) event.preventDefault();
  if (event.target.matches("[data-clear]")) {
    for (const unit of event.target.form.querySelectorAll(":checked")) unit.checked = false;
  }
});

document.querySelector("#explore textarea")?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
});
