import type { ComponentChildren, JSX } from 'preact';
import type { Loading } from '../hooks.js';

export interface PageProps {
  /** The rest of the address, such as a monitor's name. */
  readonly subject: string;
}

interface Titled {
  readonly title: string;
  readonly hint?: ComponentChildren;
  readonly tools?: ComponentChildren;
  readonly children?: ComponentChildren;
}

const Heading = ({ Level, title, hint, tools }: Titled & { Level: 'h1' | 'h2' }): JSX.Element => (
  <div class="heading">
    <div>
      <Level>{title}</Level>
      {hint && <p class="hint">{hint}</p>}
    </div>
    <div class="tools">{tools}</div>
  </div>
);

export const Page = ({ children, ...heading }: Titled): JSX.Element => (
  <>
    <Heading Level="h1" {...heading} />
    {children}
  </>
);

export const Panel = ({ children, ...heading }: Titled): JSX.Element => (
  <section class="panel">
    <Heading Level="h2" {...heading} />
    {children}
  </section>
);

export const Empty = ({ children }: { children: ComponentChildren }): JSX.Element => (
  <p class="empty">{children}</p>
);

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

export const Notice = ({
  tone,
  children,
}: {
  tone: Tone;
  children: ComponentChildren;
}): JSX.Element => (
  <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
    {children}
  </div>
);

const TONES: Record<string, Tone> = {
  ...{ staged: 'good', completed: 'good', resubmitted: 'good', tuple: 'good' },
  ...{ waiting: 'warn', expired: 'warn', reverted: 'warn', clear: 'warn' },
  ...{ held: 'bad', failed: 'bad' },
};

export const Badge = ({ word }: { word: string }): JSX.Element => (
  <span class={`badge ${TONES[word] ?? 'plain'}`}>{word}</span>
);

export const Figure = (props: {
  label: string;
  value: string;
  children?: ComponentChildren;
}): JSX.Element => (
  <div class="figure">
    <p class="hint">{props.label}</p>
    <p class="value">{props.value}</p>
    {props.children}
  </div>
);

interface LoadedProps<Value> {
  readonly from: Loading<Value>;
  /** Another part of the page tells of a failure, so this one does only while it has nothing to show. */
  readonly isQuiet?: boolean;
  children(value: Value): ComponentChildren;
}

export function Loaded<Value>({ from, isQuiet, children }: LoadedProps<Value>): JSX.Element {
  const { value, error, reload } = from;
  return (
    <>
      {error && !(isQuiet && value) && (
        <Notice tone="bad">
          <span>
            {error}
            {value && ' What is shown may be out of date.'}
          </span>
          <button type="button" onClick={reload}>
            Try again
          </button>
        </Notice>
      )}
      {value !== undefined && children(value)}
      {value === undefined && !error && (
        <p class="empty loading" role="status">
          Loading…
        </p>
      )}
    </>
  );
}
