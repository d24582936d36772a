// Comforts only: every page works without this file.

const REFRESH_MS = 1500;
const SLOWEST_REFRESH_MS = 15000;

/** @param {ParentNode} root */
function localiseTimes(root) {
  const thisYear = new Date().getFullYear();
  /** @type {Intl.DateTimeFormatOptions} */
  const parts = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
  const recent = new Intl.DateTimeFormat(undefined, parts);
  const older = new Intl.DateTimeFormat(undefined, { ...parts, year: "numeric" });
  const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    time.textContent = (at.getFullYear() === thisYear ? recent : older).format(at);
    time.title = exact.format(at);
  }
}

function preventDoubleSubmits() {
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement)) return;
    if (form.ariaBusy) event.preventDefault();
    form.ariaBusy = "true";
    // A person who stopped the request must be able to try again.
    setTimeout(() => (form.ariaBusy = null), 5000);
  });
  // The second half of a double click can land on the next page, whose button the person has not seen.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target instanceof HTMLButtonElement) event.preventDefault();
  });
  window.addEventListener("pageshow", () => {
    for (const form of document.forms) form.ariaBusy = null;
  });
}

/**
 * Swaps in newer content, keeping what the reader has opened and where their focus is.
 * @param {HTMLElement} main
 * @param {HTMLElement} fresh
 */
function replaceContent(main, fresh) {
  const opened = new Map([...main.querySelectorAll("details")].map((details) => [details.id, details.open]));
  for (const details of fresh.querySelectorAll("details")) details.open = opened.get(details.id) ?? details.open;
  /** @param {Element | null} control */
  const identify = (control) => [control?.closest("[id]")?.id, control?.getAttribute("href"), control?.textContent].join();
  const focused = main.contains(document.activeElement) && identify(document.activeElement);
  localiseTimes(fresh);
  main.replaceChildren(...fresh.childNodes);
  main.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
  const again = [...main.querySelectorAll("a, button, summary")].find((control) => identify(control) === focused);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/**
 * Asks for the page again for as long as the server marks it live, less often while nothing changes.
 * @param {HTMLElement} main
 */
async function keepFresh(main) {
  let shown = main.innerHTML;
  let pause = REFRESH_MS;
  while (main.hasAttribute("data-live")) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden || document.getSelection()?.type === "Range") continue;
    pause = Math.min(pause * 1.2, SLOWEST_REFRESH_MS);
    try {
      const response = await fetch(location.href);
      if (response.status >= 500) continue;
      if (!response.ok || response.redirected) return;
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
      if (!fresh || fresh.innerHTML === shown) continue;
      shown = fresh.innerHTML;
      pause = REFRESH_MS;
      replaceContent(main, fresh);
    } catch {
      // The server may be restarting; the next round tries again.
    }
  }
}

const main = document.querySelector("main");
if (main) void keepFresh(main);
localiseTimes(document);
preventDoubleSubmits();
