import { useCallback, useEffect, useLayoutEffect, useMemo, useReducer, useState } from "preact/hooks";
import { Problem } from "../api/http";
import type { Page } from "../api/types";

const useCounter = () => useReducer<number, void>((count) => count + 1, 0);

export const useRedraw = (): (() => void) => useCounter()[1];

/** Draws the component again at each window event of a type. */
export function useEventUpdates(type: string) {
  const redraw = useRedraw();
  useLayoutEffect(() => {
    const listener = () => redraw();
    addEventListener(type, listener);
    return () => removeEventListener(type, listener);
  }, [type, redraw]);
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Weaver`;
  }, [title]);
}

export interface Load<Data> {
  data?: Data;
  error?: Problem;
  loading: boolean;
  /** Loads again, and keeps the data on show meanwhile. */
  reload(): void;
  set(data: Data): void;
}

/** Loads data, and again when the inputs change. It never returns what was loaded for other inputs. */
export function useLoad<Data>(load: () => Promise<Data>, inputs: unknown[]): Load<Data> {
  const key = JSON.stringify(inputs);
  const [round, reload] = useCounter();
  const [state, setState] = useState<{ key: string; round: number; data?: Data; error?: Problem }>();
  useEffect(() => {
    let wanted = true;
    load().then(
      (data) => wanted && setState({ key, round, data }),
      (cause) => wanted && setState({ key, round, error: Problem.of(cause) }),
    );
    return () => {
      wanted = false;
    };
  }, [key, round]);
  const current = state?.key === key ? state : undefined;
  const loading = current?.round !== round;
  return {
    data: current?.data,
    error: loading ? undefined : current?.error,
    loading,
    reload: () => reload(),
    set: (data) => setState({ key, round, data }),
  };
}

/** Runs what a person asks for, and keeps its failure. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: Problem }>({ busy: false });
  const run = useCallback(async (work: () => Promise<unknown>) => {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (cause) {
      setState({ busy: false, error: Problem.of(cause) });
    }
  }, []);
  return { ...state, run };
}

export interface Pages<Reply> extends Load<Reply> {
  more: { available: boolean; busy: boolean; error?: Problem; load(): void };
}

/** Loads a list. Its data is the first page, with the items of later ones added. */
export function usePages<Reply extends Page<unknown>>(
  fetchPage: (cursor?: string) => Promise<Reply>,
  inputs: unknown[],
): Pages<Reply> {
  const first = useLoad(() => fetchPage(), inputs);
  const [longer, setLonger] = useState<{ of: Reply; data: Reply }>();
  const action = useAction();
  const data = longer && longer.of === first.data ? longer.data : first.data;
  const load = () =>
    action.run(async () => {
      if (!first.data || !data) return;
      const { items, cursor } = await fetchPage(data.cursor);
      setLonger({ of: first.data, data: { ...data, items: [...data.items, ...items], cursor } });
    });
  return { ...first, data, more: { available: Boolean(data?.cursor), busy: action.busy, error: action.error, load } };
}

/** Follows a value once it has stopped changing. */
export function useSettled<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 200);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** Returns the time a number of milliseconds before the first call, so that all pages of a list share it. */
export function useTimeAgo(span: number): string {
  return useMemo(() => new Date(Date.now() - span).toISOString(), [span]);
}
