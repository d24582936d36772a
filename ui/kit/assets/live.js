// Keeps a live page up to date, without disturbing anyone who is typing on it.

const REFRESH_MS = 1500;
const SLOWEST_REFRESH_MS = 15000;

/** The controls that someone has changed. @type {Set<Element>} */
const touched = new Set();
document.addEventListener("input", ({ target }) => target instanceof Element && touched.add(target));

/**
 * Moves `fresh`'s content into `old`, around the forms of the `kept` controls, which never leave the page.
 * @param {Element} old
 * @param {Element} fresh
 * @param {[Element, Element][]} kept each control, and its twin in `fresh`
 */
function patch(old, fresh, kept) {
  /** @type {Map<Node, Element>} */
  const staying = new Map();
  for (const [control, twin] of kept) {
    const here = [...old.children].find((child) => child.contains(control));
    const there = [...fresh.children].find((child) => child.contains(twin));
    if (here && there) staying.set(there, here);
  }
  const stays = new Set(/** @type {Iterable<Node>} */ (staying.values()));
  for (const child of [...old.childNodes]) if (!stays.has(child)) child.remove();
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const same = staying.get(child);
    if (!same) old.insertBefore(child, next);
    else next = same.nextSibling;
    if (same && child instanceof Element && !same.matches("form, input, textarea, select")) patch(same, child, kept);
  }
}

/**
 * Swaps in newer content, keeping what the reader has typed, opened and scrolled to, and where their focus is.
 * @param {HTMLElement} main
 * @param {HTMLElement} fresh
 */
function replaceContent(main, fresh) {
  /** @type {[Element, Element][]} */
  const kept = [];
  for (const control of main.querySelectorAll("input, textarea, select")) {
    if (control !== document.activeElement && !touched.has(control)) continue;
    const twin = fresh.querySelector(`[name="${CSS.escape(control.getAttribute("name") ?? "")}"]:not([type=hidden])`);
    // Better a page that is behind than one that takes away what was typed.
    if (!twin) return false;
    kept.push([control, twin]);
  }
  const opened = new Map([...main.querySelectorAll("details")].map((details) => [details.id, details.open]));
  for (const details of fresh.querySelectorAll("details")) details.open = opened.get(details.id) ?? details.open;
  const scrolled = [...main.querySelectorAll("[data-scrolls]")].map((box) => ({ id: box.id, left: box.scrollLeft, top: box.scrollTop }));
  /** @param {Element | null} control */
  const identify = (control) => [control?.closest("[id]")?.id, control?.getAttribute("href"), control?.tagName].join();
  const active = document.activeElement;
  const focused = main.contains(active) && identify(active);
  patch(main, fresh, kept);
  main.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
  document.dispatchEvent(new Event("refreshed"));
  for (const { id, left, top } of scrolled) document.getElementById(id)?.scrollTo(left, top);
  showPoints();
  const again = [...main.querySelectorAll("a, button, summary, [tabindex]")].find((control) => identify(control) === focused);
  if (!active?.isConnected && again instanceof HTMLElement) again.focus({ preventScroll: true });
  return true;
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
      const content = fresh?.innerHTML ?? shown;
      if (fresh && content !== shown && replaceContent(main, fresh)) [shown, pause] = [content, REFRESH_MS];
    } catch {
      // The server may be restarting; the next round tries again.
    }
  }
}

const main = document.querySelector("main");
if (main) void keepFresh(main);

/** Where each box was last turned to, so that a refresh which changes nothing leaves the reader's scrolling alone. */
const turnedTo = new Map();

/** A large graph shows the step where the case stands, and a long text its first highlight. */
function showPoints() {
  for (const box of document.querySelectorAll("[data-scrolls]")) {
    const point = box.querySelector("mark, .attention") ?? box.querySelector(".progress") ?? box.querySelector(".bad");
    if (!point || turnedTo.get(box.id) === point.textContent) continue;
    turnedTo.set(box.id, point.textContent);
    const [at, frame] = [point.getBoundingClientRect(), box.getBoundingClientRect()];
    box.scrollBy(at.x - frame.x - (frame.width - at.width) / 2, at.y - frame.y - frame.height / 3);
  }
}

showPoints();
