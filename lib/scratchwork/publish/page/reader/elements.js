// Build the page's elements. Text is only ever set as text, so a trace cannot become markup.
const byId = (id) => document.getElementById(id);

function add(parent, tag, text = "", attributes = {}) {
  const drawn = tag === "svg" || parent instanceof SVGElement;
  const element = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.textContent = text;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}

// Redraws a container, and gives the keyboard's focus back to the control with the same `data-key`.
function keepingFocus(container, redraw) {
  const key = container.contains(document.activeElement) && document.activeElement.dataset.key;
  redraw();
  if (key) container.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

// Hundreds of small buttons are one stop for Tab, and the arrow keys move among them.
function oneTabStop(buttons) {
  buttons.forEach((button, place) => {
    button.tabIndex = place ? -1 : 0;
    button.onkeydown = (event) => {
      const moves = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Enter: 0, " ": 0 };
      const next = buttons[place + moves[event.key]];
      if (!next) return;
      event.preventDefault();
      button.tabIndex = -1;
      next.tabIndex = 0;
      next.focus();
      next.onclick();
    };
  });
}

// On a phone the page scrolls under a pane's heading. Otherwise the pane's text scrolls by itself.
const isSticky = (header) => getComputedStyle(header).position === "sticky";

// Scrolls a pane's text so that `element` stands just under its heading.
function jumpTo(element, gap = 12) {
  const pane = element.closest("article");
  const body = pane.querySelector(".body");
  for (const marked of body.querySelectorAll(".here")) marked.classList.remove("here");
  element.classList.add("here");
  element.closest("details")?.setAttribute("open", "");
  const [header, top] = [pane.querySelector("header"), element.getBoundingClientRect().top - gap];
  if (!isSticky(header)) body.scrollBy(0, top - header.getBoundingClientRect().bottom);
  else scrollBy(0, top - header.offsetHeight - document.querySelector("nav").offsetHeight);
}

// Changes the layout, and keeps the first line that can be seen of a pane where it is.
function keepingPlace(pane, change) {
  const [header, body] = ["header", ".body"].map((part) => pane.querySelector(part));
  if (!body || pane.hidden) return change();
  const line = new Range();
  const edge = () => header.getBoundingClientRect().bottom;
  const texts = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  do line.selectNodeContents(texts.nextNode() ?? body);
  while (line.startContainer !== body && line.getBoundingClientRect().bottom <= edge());
  const text = line.startContainer;
  for (let at = 0; at < text.length && line.getBoundingClientRect().top < edge(); at += 20) line.setStart(text, at);
  const height = () => line.getBoundingClientRect().top - (isSticky(header) ? 0 : edge());
  const before = height();
  change();
  (isSticky(header) ? window : body).scrollBy(0, height() - before);
}
