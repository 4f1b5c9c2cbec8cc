import type { OperationReport } from '../app/reports.js';

type Query = Record<string, string | number | readonly string[] | undefined>;

/** Hears when the server wants a token. */
export const session = new EventTarget();

export function queryText(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, given]) =>
    [given ?? []].flat().map((value) => [name, String(value)]),
  );
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : '';
}

/** Relative, so that a proxy may put the console under a path. */
export const urlOf = (path: string, query: Query = {}): string => `api/${path}${queryText(query)}`;

export async function call<Answer>(url: string, init: RequestInit = {}): Promise<Answer> {
  const response = await fetch(url, init).catch(() => {
    throw new Error("The worker doesn't answer. Check that it is running.");
  });
  if (response.status === 401) session.dispatchEvent(new Event('needed'));
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server answered ${response.status}.`);
}

export const send = <Answer>(
  url: string,
  body: BodyInit,
  type = 'application/json',
): Promise<Answer> => call(url, { method: 'POST', headers: { 'Content-Type': type }, body });

export const post = <Answer>(path: string, body: object): Promise<Answer> =>
  send(urlOf(path), JSON.stringify(body));

/** Starts a long operation and follows it to its result. */
export async function operate<Result>(
  path: string,
  body: object,
  onProgress?: (progress: OperationReport['progress']) => void,
): Promise<Result> {
  let operation = await post<OperationReport>(path, body);
  while (operation.status === 'running') {
    onProgress?.(operation.progress);
    operation = await call(urlOf(`operations/${operation.id}`, { waitMs: 200 }));
  }
  if (operation.status === 'failed') throw new Error(operation.error!);
  return operation.result as Result;
}
