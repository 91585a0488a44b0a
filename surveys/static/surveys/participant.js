// Only adds to pages that work without it.
"use strict";

const each = (selector, action) => document.querySelectorAll(selector).forEach(action);

// Browsers that refuse storage throw on any use of it.
function stored(storage, key, value) {
  try {
    if (value === undefined) return window[storage].getItem(key);
    if (value === null) window[storage].removeItem(key);
    else window[storage].setItem(key, value);
  } catch {
    return null;
  }
}

function timeAnswer(form) {
  const fields = form.elements;
  // The time already spent on this page survives a reload, and comes back with a form that has an error.
  const page = `${location.pathname}${fields.page.value}`;
  const kept = JSON.parse(stored("sessionStorage", "clock"));
  const spent = kept?.page === page
    ? kept.spent
    : { seconds: Number(fields.seconds.value), hidden_seconds: Number(fields.hidden_seconds.value) };
  let since = null;
  let hidden = document.hidden;
  const count = () => {
    if (since !== null) {
      spent[hidden ? "hidden_seconds" : "seconds"] += (performance.now() - since) / 1000;
      since = performance.now();
    }
    hidden = document.hidden;
  };
  const pictures = [...form.querySelectorAll(".stimulus img")];
  const decoded = pictures.map((picture) => picture.decode().catch(() => {
    if (!picture.naturalWidth) picture.nextElementSibling.hidden = false;
  }));
  Promise.all(decoded).then(() => { since = performance.now(); });
  document.addEventListener("visibilitychange", count);
  addEventListener("pagehide", () => {
    count();
    stored("sessionStorage", "clock", JSON.stringify({ page, spent }));
  });
  form.addEventListener("submit", () => {
    count();
    for (const name in spent) fields[name].value = spent[name].toFixed(3);
    fields.pictures_failed.value = pictures.filter((picture) => !picture.naturalWidth).length;
  });
}

function guardSubmission(form) {
  // A page restored by Back is out of date: the server knows the current one.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  // The second click of a double click can land on the next page, and would skip it unread.
  form.querySelector("button.primary").addEventListener("click", (event) => event.detail === 2 && event.preventDefault());
  const warning = form.querySelector("[data-offline]");
  form.addEventListener("submit", (event) => {
    // The browser can be wrong, so a second try goes ahead. A server on this very machine needs no network.
    if (navigator.onLine || !warning.hidden || ["localhost", "127.0.0.1"].includes(location.hostname)) return;
    event.preventDefault();
    warning.hidden = false;
  });
  addEventListener("online", () => { warning.hidden = true; });
}

function notePasting(form) {
  form.addEventListener("input", (event) => {
    if (event.target.matches("textarea") && /^insertFrom(Paste|Drop)/.test(event.inputType)) form.elements.pasted.value = "1";
  });
}

// Agreeing again, in a second tab for example, leads to the run that this browser has already started.
// The next person at a shared computer has a button of their own.
function resumeOnConsent(form) {
  const link = () => stored("localStorage", form.dataset.consent);
  addEventListener("pageshow", () => each("[data-anew]", (button) => { button.hidden = !link(); }));
  form.addEventListener("submit", (event) => {
    form.elements.resume.value = event.submitter?.matches("[data-anew]") ? "" : link()?.split("/").at(-2) ?? "";
  });
}

function markChosenSide(form) {
  const mark = () => form.querySelectorAll("[data-choice]").forEach((side) => {
    side.classList.toggle("chosen", [...form.querySelectorAll("input:checked")].some((input) => input.value === side.dataset.choice));
  });
  form.addEventListener("change", mark);
  mark();
}

function offerZoom(template) {
  const dialog = document.querySelector("dialog");
  dialog.addEventListener("click", () => dialog.close());
  each(".stimulus:has(img, .xt-panels)", (stimulus) => {
    const panel = stimulus.closest(".panel");
    const zoom = () => {
      const large = stimulus.cloneNode(true);
      large.querySelector(".zoom")?.remove();
      const picture = large.querySelector("img");
      const [width, height] = picture ? ["width", "height"].map((side) => Number(picture.getAttribute(side))) : [640, 250];
      const fitting = Math.min((0.98 * innerWidth - 40) / width, (0.96 * innerHeight - 90) / height);
      // On a small screen the picture outgrows the dialog, which scrolls.
      Object.assign(large.style, { width: `${width}px`, maxWidth: "none", zoom: Math.max(fitting, 1.25) });
      const names = [panel.parentElement.dataset.name, ...[...panel.querySelectorAll(".name, .value")].map((part) => part.textContent)];
      dialog.querySelector("strong").textContent = names.filter(Boolean).join(" · ");
      dialog.lastElementChild.replaceChildren(large);
      dialog.showModal();
    };
    const button = template.content.firstElementChild.cloneNode(true);
    button.addEventListener("click", zoom);
    const caption = panel.querySelectorAll(".stimulus").length === 1 && panel.querySelector("figcaption");
    (caption || stimulus).append(button);
    // Where a click on the picture is an answer, only the button enlarges it.
    if (!stimulus.closest("[data-ranking]")) {
      const picture = stimulus.querySelector("img, .xt");
      picture.toggleAttribute("data-zooms");
      picture.addEventListener("click", zoom);
    }
  });
}

function addSlider(holder) {
  const box = holder.querySelector("input");
  const slider = Object.assign(document.createElement("input"), { type: "range", min: box.min, max: box.max });
  slider.step = holder.dataset.step;
  slider.setAttribute("aria-label", holder.dataset.slider);
  const follow = () => {
    slider.classList.toggle("unset", box.value === "");
    if (box.value !== "") slider.value = box.value;
  };
  // A click just where the hidden thumb lies changes no value, but is an answer too.
  for (const event of ["input", "click"]) slider.addEventListener(event, () => { box.value = slider.value; follow(); });
  box.addEventListener("input", follow);
  holder.firstElementChild.prepend(slider);
  holder.querySelector(".hint").hidden = false;
  follow();
}

// The server holds the wait. This only saves people from trying too soon.
function countDown(note) {
  const button = note.closest("form").querySelector("button.primary");
  const end = performance.now() + 1000 * note.dataset.wait;
  const tick = () => {
    const left = Math.ceil((end - performance.now()) / 1000);
    note.querySelector("span").textContent = left;
    button.disabled = left > 0;
    note.hidden = left <= 0;
    if (left > 0) setTimeout(tick, 200);
  };
  tick();
}

function leaveSoon(note) {
  const timer = setTimeout(() => document.querySelector("[data-exit]").click(), 1000 * note.dataset.leaveAfter);
  const stay = () => {
    clearTimeout(timer);
    note.hidden = true;
  };
  note.querySelector("button").addEventListener("click", stay);
  addEventListener("pagehide", stay);
  note.hidden = false;
}

// An unfinished run's link stays in this browser, which offers it if the study's own link is opened again.
each("[data-remember]:not([data-remember=''])", (note) => stored("localStorage", note.dataset.remember, location.pathname));
each("[data-forget]", (note) => {
  if (stored("localStorage", note.dataset.forget) === location.pathname) stored("localStorage", note.dataset.forget, null);
});
addEventListener("pageshow", () => each("[data-resume]", (note) => {
  const link = stored("localStorage", note.dataset.resume);
  note.hidden = !link;
  note.querySelector("a").href = link ?? "";
}));

each("form[data-timed]", (form) => {
  timeAnswer(form);
  guardSubmission(form);
  notePasting(form);
  markChosenSide(form);
});
each("[data-consent]", resumeOnConsent);
each("template#zoom", offerZoom);
each("[data-slider]", addSlider);
each("[data-wait]", countDown);
each("[data-leave-after]", leaveSoon);
