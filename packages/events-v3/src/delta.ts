// A delta is a series of instructions, each of which adds some bytes and then copies some from the source:
//
//     added length | source offset | copied length | added bytes        (the numbers take 4 bytes each)

const INSTRUCTION_BYTES = 12;

/** What makes `target` out of `source`. It finds whole lines again, and whatever the two begin and end with. */
export function deltaBetween(source: Buffer, target: Buffer): Buffer {
  const [old, next] = [source.toString("latin1"), target.toString("latin1")];
  const head = commonLength(old, next, (text, length) => text.slice(0, length));
  const tail = commonLength(old.slice(head), next.slice(head), (text, length) => text.slice(text.length - length));
  const end = next.length - tail;
  const parts: Buffer[] = [];
  let done = 0;
  const copy = (at: number, from: number, length: number): void => {
    const instruction = Buffer.allocUnsafe(INSTRUCTION_BYTES);
    for (const [field, value] of [at - done, from, length].entries()) instruction.writeUInt32LE(value, field * 4);
    parts.push(instruction, target.subarray(done, at));
    done = at + length;
  };

  copy(0, 0, head);
  const offsets = lineOffsets(old, head, old.length - tail);
  for (let at = head; at < end; ) {
    const lineEnd = endOfLine(next, at, end);
    const from = lineEnd - at > INSTRUCTION_BYTES ? offsets.get(next.slice(at, lineEnd)) : undefined;
    if (from !== undefined)
      copy(
        at,
        from,
        commonLength(old.slice(from), next.slice(at, end), (text, length) => text.slice(0, length)),
      );
    at = Math.max(done, lineEnd);
  }
  copy(end, old.length - tail, tail);
  return Buffer.concat(parts);
}

export function applyDelta(source: Buffer, delta: Buffer): Buffer {
  const parts: Buffer[] = [];
  for (let at = 0; at < delta.length; ) {
    const [added = 0, from = 0, copied = 0] = [0, 4, 8].map((field) => delta.readUInt32LE(at + field));
    at += INSTRUCTION_BYTES + added;
    parts.push(delta.subarray(at - added, at), source.subarray(from, from + copied));
  }
  return Buffer.concat(parts);
}

/** Compares slices of doubling and then halving length, which is far quicker than a loop over characters. */
function commonLength(one: string, other: string, part: (text: string, length: number) => string): number {
  const most = Math.min(one.length, other.length);
  const isCommon = (length: number): boolean => length <= most && part(one, length) === part(other, length);
  let stride = 1;
  while (isCommon(stride)) stride *= 2;
  let length = 0;
  for (; stride >= 1; stride /= 2) if (isCommon(length + stride)) length += stride;
  return length;
}

/** Where each line first stands. */
function lineOffsets(text: string, start: number, end: number): Map<string, number> {
  const offsets = new Map<string, number>();
  for (let at = start; at < end; ) {
    const line = text.slice(at, endOfLine(text, at, end));
    if (!offsets.has(line)) offsets.set(line, at);
    at += line.length;
  }
  return offsets;
}

function endOfLine(text: string, start: number, end: number): number {
  return Math.min(text.indexOf("\n", start) + 1 || end, end);
}
