// Comforts only: every page and every action works without this file.
"use strict";

const REFRESH_MS = 5000;

/** Rewrites times in the reader's zone, leaving out the date and the year where they are today's. */
function localise(root) {
  const now = new Date();
  const formats = new Map();
  const format = (at, options) => {
    const key = JSON.stringify(options);
    if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(undefined, options));
    return formats.get(key).format(at);
  };
  for (const time of root.querySelectorAll("time[datetime]")) {
    const at = new Date(time.dateTime);
    if (Number.isNaN(at.getTime())) continue;
    const options = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
    if (time.classList.contains("exact")) options.second = "2-digit";
    if (at.toDateString() !== now.toDateString()) Object.assign(options, { day: "numeric", month: "short" });
    if (at.getFullYear() !== now.getFullYear()) options.year = "numeric";
    time.textContent = format(at, options);
    time.title = format(at, { dateStyle: "full", timeStyle: "long" });
  }
}

/** Starts a diagram that is wider than the screen at the state that matters. */
function centre(diagram) {
  const state = diagram.querySelector(".sw-current") ?? diagram.querySelector(".sw-initial");
  const [inner, outer] = [state, diagram].map((it) => it.getBoundingClientRect());
  diagram.scrollLeft += inner.x + inner.width / 2 - (outer.x + outer.width / 2);
}

/** Fetches the overview again. If that fails, the old counts stay, with the time that they are of. */
async function refresh(region, toggle) {
  const response = await fetch(location.href, { redirect: "error" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("[data-live]");
  // Replacing what has the focus would lose a keyboard user's place.
  if (!fresh || !toggle.checked || region.querySelector(":focus-visible")) return;
  const scrolls = [...region.querySelectorAll(".diagram")].map((it) => it.scrollLeft);
  region.replaceChildren(...fresh.children);
  region.querySelectorAll(".diagram").forEach((it, index) => (it.scrollLeft = scrolls[index] ?? 0));
  localise(region);
}

function keepUpToDate(toggle, region) {
  toggle.closest("label").hidden = false;
  const tick = async () => {
    if (toggle.checked && !document.hidden) await refresh(region, toggle).catch(() => {});
    setTimeout(tick, REFRESH_MS);
  };
  setTimeout(tick, REFRESH_MS);
}

function tickAllWith(master) {
  master.hidden = false;
  master.addEventListener("change", () => {
    for (const box of master.form.querySelectorAll("input[name=letter]")) box.checked = master.checked;
  });
}

document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  const isTyping = event.target.matches("input, select") || event.ctrlKey || event.metaKey;
  if (event.key !== "/" || !search || isTyping) return;
  event.preventDefault();
  search.focus();
  search.select();
});

// A second click would be refused as stale, and its answer would replace that of the first.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  const discardsAll = event.submitter?.value === "discard" && form.elements.which?.value === "all";
  if (form.ariaBusy || (discardsAll && !confirm("Discard all dead letters, on every page?"))) {
    event.preventDefault();
  } else {
    form.ariaBusy = "true";
  }
});
addEventListener("pageshow", () => [...document.forms].forEach((form) => (form.ariaBusy = null)));

localise(document);
document.getElementById("zone").textContent = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.querySelectorAll(".diagram").forEach(centre);
document.querySelectorAll("#tick-all").forEach(tickAllWith);
document.querySelectorAll("#live").forEach((it) => keepUpToDate(it, document.querySelector("[data-live]")));
// A reload should not report the action again.
if (new URLSearchParams(location.search).has("done")) history.replaceState(null, "", location.pathname);
