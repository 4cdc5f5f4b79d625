// Prints tables row by row as they are measured, and keeps them for the Markdown report.

const COLUMN_WIDTH = 11;

const significant = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

export const formatTime = (ms) =>
  ms < 1 ? `${significant(ms * 1000)} µs` : `${significant(ms)} ms`;
export const formatRatio = (ratio) => `${significant(ratio)}×`;
export const formatBytes = (bytes) =>
  bytes < 2 ** 20 ? `${Math.round(bytes / 2 ** 10)} KiB` : `${significant(bytes / 2 ** 20)} MiB`;
export const formatKilobytes = (bytes) => `${Math.round(bytes / 1000)} KB`;
export const formatThreads = (count) => (count === 1 ? '1 thread' : `${count} threads`);

/** Shows what is being measured, on a line that the next row replaces. */
export function progress(text) {
  if (process.stderr.isTTY)
    process.stderr.write(`\r\x1b[K${text.slice(0, process.stderr.columns - 1)}`);
}

export class Output {
  #markdown = [];

  /**
   * Starts a table whose rows will have these `names`, and returns the function that adds a row:
   * a name, a cell for each of `columns`, and a note.
   */
  table(title, columns, names) {
    const width = Math.max(...names.map((name) => name.length));
    const add = (name, cells, note = '') => {
      const all = columns.map((_, i) => String(cells[i] ?? ''));
      const aligned = all.map((cell, i) =>
        cell.padStart(Math.max(COLUMN_WIDTH, columns[i].length + 2)),
      );
      progress('');
      console.log(`${name.padEnd(width)}${aligned.join('')}  ${note}`.trimEnd());
      this.#markdown.push(`| ${[name, ...all, note.replaceAll('|', '\\|')].join(' | ')} |`);
    };
    progress('');
    console.log(`\n${title}`);
    this.#markdown.push('', `### ${title}`, '');
    add('', columns);
    this.#markdown.push(`| --- | ${columns.map(() => '---: | ').join('')}--- |`);
    return add;
  }

  get markdown() {
    return `${this.#markdown.join('\n')}\n`;
  }
}
