// A spreadsheet runs a cell that starts with one of these signs. It may also start a cell
// after a semicolon, tab or line break, where its locale does not split on commas.
const formulaStart = /(^|[;\t\r\n])(?=[ "\u00a0]*[=+\-@\t\r＝＋－＠])/g;

const cell = (text: string) => `"${text.replace(formulaStart, "$1'").replaceAll('"', '""')}"`;

/** Saves rows as a CSV file in which every cell is text. */
export function downloadCSV(name: string, rows: string[][]) {
  const lines = rows.map((row) => `${row.map(cell).join(",")}\r\n`);
  // The byte order mark makes Excel read UTF-8.
  const url = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
