import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { type Action, useTopology } from '../hooks.js';
import { Notice, type Tone } from './page.js';

interface Input<Value> {
  readonly label: string;
  readonly value: Value;
  onChange(value: Value): void;
}

function Labelled(
  props: Pick<Input<string>, 'label'> & { children(id: string): JSX.Element },
): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      {props.children(id)}
    </div>
  );
}

type TextProps = Input<string> & {
  readonly type?: 'search' | 'password' | 'date' | 'datetime-local';
  readonly placeholder?: string;
  readonly required?: boolean;
  readonly readOnly?: boolean;
  readonly list?: string;
};

export const TextField = ({ label, onChange, type, ...rest }: TextProps): JSX.Element => (
  <Labelled label={label}>
    {(id) => (
      <input
        {...rest}
        id={id}
        type={(type ?? 'text') as 'text'}
        autocomplete="off"
        spellcheck={false}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    )}
  </Labelled>
);

/** An option is a value, or a value with its words. */
type Options = readonly (string | readonly [value: string, words: string])[];

export const Choice = (props: Input<string> & { options: Options }): JSX.Element => (
  <Labelled label={props.label}>
    {(id) => (
      <select
        id={id}
        value={props.value}
        onChange={(event) => props.onChange(event.currentTarget.value)}
      >
        {props.options.map((option) => {
          const [value, words] = typeof option === 'string' ? [option, option] : option;
          return (
            <option key={value} value={value}>
              {words}
            </option>
          );
        })}
      </select>
    )}
  </Labelled>
);

/** Chooses a page's subject, which is part of the address. */
export const Subject = (props: {
  label: string;
  page: string;
  value: string;
  options: Options;
}): JSX.Element => (
  <Choice {...props} onChange={(value) => location.assign(`#/${props.page}/${value}`)} />
);

export const CheckBox = ({ label, value, onChange }: Input<boolean>): JSX.Element => (
  <label class="check">
    <input
      type="checkbox"
      checked={value}
      onChange={(event) => onChange(event.currentTarget.checked)}
    />
    <span>{label}</span>
  </label>
);

interface ButtonProps {
  readonly children: ComponentChildren;
  /** Without it, the button submits its form. */
  onClick?(): void;
  readonly look?: 'primary' | 'danger';
  readonly isOff?: boolean;
  /** A read-only token turns it off. */
  readonly changes?: boolean;
  readonly label?: string;
}

/** One that is off keeps the focus, which `disabled` would take from a keyboard in mid-task. */
export function Button({
  children,
  onClick,
  look,
  isOff,
  changes,
  label,
}: ButtonProps): JSX.Element {
  const topology = useTopology();
  const isBarred = changes && !topology.canChange;
  return (
    <button
      type={onClick ? 'button' : 'submit'}
      class={look}
      aria-label={label}
      aria-disabled={isOff || isBarred}
      title={isBarred ? 'Your token is read-only.' : undefined}
      onClick={(event) => (isOff || isBarred ? event.preventDefault() : onClick?.())}
    >
      {children}
    </button>
  );
}

export const Form = (props: {
  onSubmit(): void;
  class?: string;
  children: ComponentChildren;
}): JSX.Element => (
  <form
    class={props.class ?? 'stack'}
    onSubmit={(event) => {
      event.preventDefault();
      props.onSubmit();
    }}
  >
    {props.children}
  </form>
);

interface OutcomeProps {
  readonly of: Action;
  readonly busy?: string | undefined;
  /** Of what was done. */
  readonly tone?: Tone;
}

export function Outcome({ of, busy = 'Working…', tone = 'good' }: OutcomeProps): JSX.Element {
  const region = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (of.error) region.current!.scrollIntoView({ block: 'nearest' });
  }, [of.error]);
  return (
    <div ref={region} role="status" class="outcome">
      {of.isBusy && <Notice tone="plain">{busy}</Notice>}
      {of.done && <Notice tone={tone}>{of.done}</Notice>}
      {of.error && <Notice tone="bad">{of.error}</Notice>}
    </div>
  );
}

interface DialogProps {
  readonly title: string;
  onClose(): void;
  readonly children: ComponentChildren;
  /** The button that goes ahead. */
  readonly confirm?: ComponentChildren;
}

export function Dialog({ title, onClose, children, confirm }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    // Closing gives the focus back to where it was.
    return () => element.close();
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onCancel={onClose}>
      <div class="stack">
        <h2>{title}</h2>
        {children}
        <div class="tools end">
          <Button onClick={onClose}>{confirm ? 'Cancel' : 'Close'}</Button>
          {confirm}
        </div>
      </div>
    </dialog>
  );
}
