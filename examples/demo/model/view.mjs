// Shows the report on a model. Whatever comes from its file is added as text.
import { opTable, portTables } from '../../model-report/tables.mjs';
import { formatMs, printable } from '../../text.mjs';
import { create, find } from '../dom.mjs';

/** Several tables share their columns. */
function panelOf(...tables) {
  const rowOf = (tag) => (cells) => create('tr', {}, ...cells.map((cell) => create(tag, {}, cell)));
  const groupOf = ({ head, rows }) =>
    create('tbody', {}, rowOf('th')(head), ...rows.map(rowOf('td')));
  const className = tables[0].alignsRight ? 'figures' : '';
  return create(
    'section',
    { className: 'panel' },
    create('table', { className }, ...tables.map(groupOf)),
  );
}

/** Clears all that was shown of the last model. */
export function showStart(name = '') {
  find('main').ariaBusy = true;
  find('#name').textContent = printable(name);
  find('#status').textContent = name ? 'Running it on made-up inputs…' : 'Downloading…';
  for (const part of ['#failure', '#race', '#ops', '#ports']) find(part).replaceChildren();
}

const hasOpenSize = ({ stated }) => !stated || stated.some((size) => typeof size === 'string');

export function showReport(report) {
  find('#ports').replaceChildren(panelOf(...portTables(report)));
  const open = report.inputs.find(hasOpenSize);
  find('#shapes').hidden = !open;
  if (open) find('#shapes input').placeholder = `${printable(open.name)}=${open.shape ?? 1}`;
  if (report.failure) return;
  find('#ops').replaceChildren(panelOf(opTable(report)));
  find('#status').textContent =
    `The time of a run on made-up inputs. Our first took ${formatMs(report.firstMs)}.`;
}

export function showEnd(failure) {
  find('main').ariaBusy = false;
  if (failure === undefined) return;
  find('#status').textContent = '';
  find('#failure').textContent = failure.split('\n').map(printable).join('\n');
  find('#failure').scrollIntoView({ block: 'nearest' });
}
