/** The word as a shell must be given it, quoted only where it needs to be. */
export function quote(word: string): string {
  // zsh expands a leading `=`.
  return /^(?!=)[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
