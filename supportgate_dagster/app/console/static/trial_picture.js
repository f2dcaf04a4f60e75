// A trial's upper bound on the share of bad replies, falling towards the limit as reviews come.
import { count, percent, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [400, 190, 42, 14, 14, 26];

export function trialPicture({ curve, limit, needed, state }) {
  const [reviewed, bound] = curve.at(-1);
  const [total, floor] = [Math.max(reviewed + (needed ?? 0), 1), Math.min(limit, bound) / 1.6];
  const x = (reviews) => LEFT + (reviews / total) * (WIDTH - LEFT - RIGHT);
  // On a log scale, or the last few points before the limit would be too small to see.
  const y = (share) => TOP + (Math.log(share) / Math.log(floor)) * (HEIGHT - TOP - BOTTOM);
  const text = (words, across, down, anchor, kind = "") => svg("text", { x: across, y: down, "text-anchor": anchor, class: kind }, words);
  const marks = [1, 0.5, 0.2, 0.1].filter((share) => share > 1.5 * limit);
  const isLate = reviewed > 0.7 * total;
  const label = `After ${count(reviewed, "review")}, at most ${percent(bound, 1)} are bad. The limit is ${percent(limit, 1)}.`;
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label, class: `trial-picture ${{ go: "good", running: "plain" }[state] ?? "bad"}` },
    svg("rect", { x: x(0), y: y(limit), width: x(total) - x(0), height: y(floor) - y(limit), class: "safe" }),
    marks.map((share) => [svg("path", { d: `M${x(0)} ${y(share)}H${x(total)}`, class: "grid" }), text(percent(share), LEFT - 6, y(share) + 4, "end")]),
    text(percent(limit, (limit * 100) % 1 ? 1 : 0), LEFT - 6, y(limit) + 4, "end", "limit"),
    text("A go, once it is under the limit", LEFT + 6, y(floor) - 6, "start", "limit"),
    needed && svg("path", { d: `M${x(reviewed)} ${y(bound)}L${x(total)} ${y(limit)}`, class: "ahead" }),
    svg("polyline", { points: curve.map(([reviews, share]) => `${x(reviews)},${y(share)}`).join(" "), class: "bound" }),
    svg("circle", { cx: x(reviewed), cy: y(bound), r: 5 }),
    reviewed > 0 && text(`at most ${percent(bound, 1)} bad`, isLate ? x(total) : x(reviewed) + 6, Math.max(y(bound) - (isLate ? 24 : 10), 12), isLate ? "end" : "start", "now"),
    text("0", x(0), HEIGHT - 8, "start"),
    text(`${needed ? "about " : ""}${count(total, "review")}`, x(total), HEIGHT - 8, "end"),
  );
}
