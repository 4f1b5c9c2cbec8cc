import { createContext } from 'preact';
import { useContext, useLayoutEffect, useState } from 'preact/hooks';
import type { TopologyReport } from '../app/reports.js';
import { call } from './api.js';

export interface Loading<Value> {
  readonly value: Value | undefined;
  readonly error: string | undefined;
  reload(): void;
}

/** A busy worker is asked less often. */
const REST_FACTOR = 4;

/** Loads a URL, and again at an interval while the tab is shown. A failure keeps the last value. */
export function useLoad<Value>(url: string | undefined, everyMs?: number): Loading<Value> {
  const [state, setState] = useState<{ url?: string; value?: Value; error?: string }>({});
  const [round, setRound] = useState(0);
  useLayoutEffect(() => {
    if (url === undefined) return;
    const left = new AbortController();
    let timer: number | undefined;
    const load = async (isFirst: boolean): Promise<void> => {
      const startMs = performance.now();
      if (isFirst || !document.hidden) {
        const outcome = await call<Value>(url, { signal: left.signal }).then(
          (value) => ({ value, error: undefined }),
          (error: Error) => ({ error: error.message }),
        );
        if (left.signal.aborted) return;
        setState((before) => ({ ...(before.url === url && before), url, ...outcome }));
      }
      const restMs = Math.min((performance.now() - startMs) * REST_FACTOR, 10_000);
      if (everyMs) timer = setTimeout(load, Math.max(everyMs, restMs), false);
    };
    void load(true);
    return () => {
      left.abort();
      clearTimeout(timer);
    };
  }, [url, everyMs, round]);
  const { value, error } = state.url === url ? state : { value: undefined, error: undefined };
  return { value, error, reload: () => setRound((before) => before + 1) };
}

export interface Action {
  readonly isBusy: boolean;
  readonly done: string | undefined;
  readonly error: string | undefined;
  /** The work resolves a sentence that says what it did. It is ignored while other work runs. */
  run(work: () => Promise<string | undefined>): void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ isBusy: boolean; done?: string; error?: string }>({
    isBusy: false,
  });
  return {
    isBusy: state.isBusy,
    done: state.done,
    error: state.error,
    run(work) {
      if (state.isBusy) return;
      setState({ isBusy: true });
      work().then(
        (done) => setState({ isBusy: false, done }),
        (error: Error) => setState({ isBusy: false, error: error.message }),
      );
    },
  };
}

export type KnownTopology = TopologyReport & { reload(): void };

export const TopologyContext = createContext<KnownTopology | undefined>(undefined);

export const useTopology = (): KnownTopology => useContext(TopologyContext)!;
