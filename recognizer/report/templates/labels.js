// The thresholds on a trade-off curve. One that would cover another shows only under the pointer.

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

// The section must not be hidden, or its labels have no size.
function thinLabels(section) {
  const labels = [...section.querySelectorAll(".rejection .mark text")].map((text) => ({ text, box: text.getBBox() }));
  // The run's own threshold comes first, and then those that no other betters.
  const isBettered = (box) => labels.some(({ box: other }) => other !== box && other.x <= box.x && other.y >= box.y);
  const rank = ({ text, box }) => (text.closest(".own") ? 0 : 1 + isBettered(box));
  const taken = [];
  for (const { text, box } of labels.toSorted((a, b) => rank(a) - rank(b))) {
    const crowded = taken.some((other) => overlap(box, other));
    text.classList.toggle("crowded", crowded);
    if (!crowded) taken.push(box);
  }
}
