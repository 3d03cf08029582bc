// Figures beside their targets, in Markdown.

export const number = (value) => String(Number(value.toPrecision(3)));
export const times = (ratio) => `${number(ratio)}x`;
export const percent = (share) => `${number(100 * share)}%`;
export const megabytes = (bytes) => `${number(bytes / 1e6)} MB`;

const judge = (sign, meets) => (value, target, format) =>
  format(value) +
  (target === undefined ? "" : ` (${sign} ${format(target)} ${meets(value, target) ? "✓" : "**missed**"})`);

export const atLeast = judge("≥", (value, target) => value >= target);
export const atMost = judge("≤", (value, target) => value <= target);

/** The rows' keys are the headings. Empty columns are left out. */
export function table(rows) {
  const headings = Object.keys(rows[0]).filter((heading) => rows.some((row) => row[heading]));
  const lines = [
    headings,
    headings.map(() => "---"),
    ...rows.map((row) => headings.map((heading) => row[heading] ?? "")),
  ];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
