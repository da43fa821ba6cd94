const CHUNK_CHARACTERS = 64 * 1024;

/** Prints lines no faster than they are read, so that a slow pipe costs no memory. */
export async function printLines(lines: Iterable<string>): Promise<void> {
  let chunk = "";
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    await write(chunk);
    chunk = "";
  }
  if (chunk) await write(chunk);
}

/** It stays pending after a failure, which ends the process through the stream's error event. */
function write(text: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(text, (error) => error || resolve()));
}
