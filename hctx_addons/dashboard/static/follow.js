// Keeps the page up to date, changing only what differs. Parts are matched by their data-key, so one that the
// user has opened stays open and keeps its content.
const ASK_EVERY_MS = 2000;
const REST_PER_WORK = 4; // wait this many times as long as a refresh took, so as not to keep the proxy busy
const touched = new WeakSet();

document.addEventListener("click", (event) => event.composedPath().forEach((each) => touched.add(each)));

function isBeingRead(part) {
  const { top, bottom } = part.getBoundingClientRect();
  const isOpen = part.matches("details[open]") || part.querySelector("details[open]");
  return isOpen && (touched.has(part) || (bottom > 0 && top < innerHeight));
}

const kindOf = (part) => part.dataset.key ?? `${part.tagName} ${part.className}`;

function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.tagName === "DETAILS") {
    // What a reference stands for never changes.
    if (shown.dataset.key.startsWith("ctx://")) return;
    shown.replaceChildren(...fresh.childNodes);
  } else if (shown.querySelector("[data-key]")) {
    updateChildren(shown, fresh);
  } else {
    shown.replaceWith(fresh);
  }
}

function updateChildren(shown, fresh) {
  const left = [...shown.children];
  for (const part of [...fresh.children]) {
    const at = left.findIndex((each) => kindOf(each) === kindOf(part));
    if (at < 0) {
      // After any parts that are about to be retired, since those are older.
      const next = left.find((each) => [...fresh.children].some((other) => kindOf(other) === kindOf(each)));
      shown.insertBefore(part, next ?? null);
      continue;
    }
    left.splice(0, at).forEach(retire);
    part.remove();
    delete left[0].dataset.note;
    update(left.shift(), part);
  }
  left.forEach(retire);
}

// Removes a part that the fresh page lacks. One that is being read stays, with a note.
function retire(part) {
  const note = part.parentElement.closest("[data-past]")?.dataset.past;
  if (note && isBeingRead(part)) part.dataset.note = note;
  else part.remove();
}

// Null while the proxy restarts, or if the page is gone. What is shown then stays.
const textAt = (address) =>
  fetch(address)
    .then((reply) => (reply.ok ? reply.text() : null))
    .catch(() => null);

async function follow(known) {
  const began = performance.now();
  const isSelecting = !getSelection().isCollapsed;
  const version = document.hidden || isSelecting ? null : await textAt("version");
  const page = version && version !== known ? await textAt(location.href) : null;
  if (page) {
    const fresh = new DOMParser().parseFromString(page, "text/html");
    updateChildren(document.querySelector("main"), fresh.querySelector("main"));
    document.title = fresh.title;
    openOriginalsInView();
    known = version;
  }
  setTimeout(follow, Math.max(ASK_EVERY_MS, REST_PER_WORK * (performance.now() - began)), known);
}
setTimeout(follow, ASK_EVERY_MS);
