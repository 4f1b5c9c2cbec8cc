import type { Page } from './pages.js';

interface Entry {
  readonly page: Page<unknown>;
  /** How many of the page's items are handled once this entry and all before it are. */
  readonly count: number;
  isAcked: boolean;
  next: Entry | undefined;
}

/** Turns acknowledgements in any order into progress that never passes a record without one. */
export class AckWindow {
  /** From the oldest delivery without an acknowledgement to the newest. */
  size = 0;
  #oldest: Entry | undefined;
  #newest: Entry | undefined;
  #wake: (() => void) | undefined;

  /** Returns how to acknowledge the entry. */
  add(page: Page<unknown>, count: number): () => void {
    const entry: Entry = { page, count, isAcked: false, next: undefined };
    if (this.#oldest) this.#newest!.next = entry;
    else this.#oldest = entry;
    this.#newest = entry;
    this.size++;
    return () => {
      entry.isAcked = true;
      this.#advance();
    };
  }

  /** Resolves when the size next falls. It serves one waiter. */
  shrinks(): Promise<void> {
    return new Promise((wake) => {
      this.#wake = wake;
    });
  }

  #advance(): void {
    for (let entry = this.#oldest; entry?.isAcked; entry = this.#oldest) {
      entry.page.handled(entry.count);
      this.#oldest = entry.next;
      // A user who keeps one delivery must not keep all the later ones.
      entry.next = undefined;
      this.size--;
      this.#wake?.();
      this.#wake = undefined;
    }
  }
}
