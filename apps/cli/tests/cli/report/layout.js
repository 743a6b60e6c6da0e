// Replaces the frame by JSON: what cannot be read in its page, and the classes of the tables that scroll.
function measure(frame) {
  const page = frame.contentDocument;
  const all = (selector, within = page) => [...within.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const overflows = (element) => element.scrollWidth > element.clientWidth;
  const faults = [];
  const check = (isRight, fault, element) => isRight || faults.push(`${fault}: ${element.textContent.slice(0, 60)}`);

  check(!overflows(page.documentElement), "wider than the screen", page.body);

  for (const element of all("body *:not(.scroll, .hint)")) {
    const clips = frame.contentWindow.getComputedStyle(element).overflowX != "visible";
    check(!clips || !overflows(element), "cut short", element);
  }

  for (const cell of all("td, th").filter((cell) => cell.textContent)) {
    const text = page.createRange();
    text.selectNodeContents(cell);
    const lines = new Set([...text.getClientRects()].map((line) => Math.round(line.bottom))).size;
    check(lines <= 2 + cell.textContent.length / 8, "a few letters a line", cell);
  }

  for (const scroller of all(".scroll")) {
    const hint = scroller.querySelector(".hint");
    const hasHint = box(hint).width > 100 && box(hint).right <= box(scroller).right + 1;
    check(hasHint == overflows(scroller), "the hint to scroll is wrong", scroller);
  }

  for (const chart of all(".chart svg")) {
    const labels = all("text", chart);
    for (const label of labels) {
      const own = box(label);
      const meets = (other) =>
        other.left < own.right && own.left < other.right && other.top < own.bottom && own.top < other.bottom;
      check(own.left >= box(chart).left - 1 && own.right <= box(chart).right + 1, "outside its chart", label);
      check(labels.map(box).filter(meets).length == 1, "runs into another label", label);
    }
  }

  const scrolling = all(".scroll").filter(overflows).map((scroller) => scroller.querySelector("table").className);
  document.body.textContent = JSON.stringify({ faults, scrolling: scrolling.join(" ") });
}
