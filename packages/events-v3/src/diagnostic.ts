const MEANINGS = {
  damaged_row: "bytes that are no whole row",
  damaged_segment: "a part of a sealed segment that cannot be decompressed",
  missing_segment: "a segment that is gone, but was not pruned",
  truncated: "a file shorter than its commit receipt",
  invalid_event: "an event that does not fit its schema",
  duplicate_event: "an event that is there twice",
  missing_cause: "an event whose cause is gone",
  cause_after_effect: "an event that comes before its cause, or is in a cycle",
  damaged_step: "a step that cannot be read",
  bad_intake: "a spooled entry that cannot be recorded",
  newer_format: "a format newer than this release",
};

export type DiagnosticKind = keyof typeof MEANINGS;

/** Damage of one kind in one file. `offset` is that of the first of `count` cases, after any decompression. */
export interface Diagnostic {
  kind: DiagnosticKind;
  file: string;
  offset: number;
  count: number;
  message: string;
}

/** One case of damage, with the bytes that show it. */
export interface Fault {
  kind: DiagnosticKind;
  file: string;
  offset: number;
  evidence?: Buffer;
  detail?: string;
}

export function diagnose({ kind, file, offset, detail }: Fault, count = 1): Diagnostic {
  return { kind, file, offset, count, message: detail ? `${MEANINGS[kind]}: ${detail}` : MEANINGS[kind] };
}

/** Counts diagnostics of one kind in one file as one. */
export class FaultTally {
  readonly #found = new Map<string, Diagnostic>();

  add(diagnostic: Diagnostic): void {
    const key = `${diagnostic.kind} ${diagnostic.file}`;
    const known = this.#found.get(key);
    const first = known && known.offset <= diagnostic.offset ? known : diagnostic;
    this.#found.set(key, { ...first, count: diagnostic.count + (known?.count ?? 0) });
  }

  list(): Diagnostic[] {
    return [...this.#found.values()];
  }
}
