import { didYouMean, quoted } from '../diagnostics/wording.js';
import type { Content } from './content.js';
import {
  findHeader,
  type GridRow,
  HEADER_SEARCH_ROWS,
  type HeaderRow,
  noHeader,
  rowsBelow,
} from './grid.js';
import type { HeaderMatcher } from './headers.js';
import { type Table, UnreadableError } from './table.js';
import { XlsxArchive } from './xlsx-archive.js';
import { filledDown, mergedCells, sheetRows } from './xlsx-sheet.js';
import { type Sheet, Workbook } from './xlsx-workbook.js';

function candidates({ sheets }: Workbook, wanted: string | undefined): Sheet[] {
  if (wanted === undefined) return sheets.filter(({ isHidden }) => !isHidden);
  const named = sheets.filter(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  if (named.length > 0) return named;
  const hint = didYouMean(
    wanted,
    sheets.map(({ name }) => name),
  );
  throw new UnreadableError(`it has no sheet ${quoted(wanted)}.${hint}`);
}

/** The sheet whose header names the most columns. */
async function chooseSheet(
  archive: XlsxArchive,
  workbook: Workbook,
  matcher: HeaderMatcher | undefined,
  wanted: string | undefined,
): Promise<{ sheet: Sheet; header: HeaderRow }> {
  const found: { sheet: Sheet; header: HeaderRow }[] = [];
  let firstRows: GridRow[] = [];
  for (const sheet of candidates(workbook, wanted)) {
    let rows: GridRow[] = [];
    for await (const batch of sheetRows(archive, workbook, sheet)) {
      rows = rows.concat(batch.filter(({ cells }) => cells.length > 0));
      if (rows.length >= HEADER_SEARCH_ROWS) break;
    }
    if (firstRows.length === 0) firstRows = rows;
    const header = findHeader(rows, matcher);
    if (header) found.push({ sheet, header });
  }
  const top = Math.max(...found.map(({ header }) => header.score));
  const best = found.filter(({ header }) => header.score === top);
  if (best.length === 0) throw noHeader(firstRows, matcher);
  if (best.length === 1) return best[0]!;
  throw new UnreadableError(
    `the sheets ${best.map(({ sheet }) => quoted(sheet.name)).join(' and ')} fit equally well. Name one, as in sheet: ${quoted(best[0]!.sheet.name)}.`,
  );
}

export async function xlsxTable(
  content: Content,
  matcher: HeaderMatcher | undefined,
  wantedSheet: string | undefined,
): Promise<Table> {
  const first = await XlsxArchive.open(content);
  try {
    const workbook = await Workbook.read(first);
    const { sheet, header } = await chooseSheet(first, workbook, matcher, wantedSheet);
    const merged = await mergedCells(first, sheet);
    return {
      unit: 'row',
      header: { names: header.names, above: header.above },
      async *rows() {
        const archive = await XlsxArchive.open(content);
        try {
          yield* rowsBelow(header, filledDown(sheetRows(archive, workbook, sheet), merged));
        } finally {
          archive.close();
        }
      },
    };
  } finally {
    first.close();
  }
}
