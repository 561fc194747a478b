const MOST_ANSWERS = 1000
const LONGEST_TEXT = 100

/** For a pure function of short texts that keep coming back. Its answers are shared, so nobody may alter them. */
export function memoize<Answer>(compute: (text: string) => Answer): (text: string) => Answer {
  const answers = new Map<string, Answer>()
  return (text) => {
    const known = answers.get(text)
    if (known !== undefined) return known
    const answer = compute(text)
    if (answers.size >= MOST_ANSWERS) answers.clear()
    if (text.length <= LONGEST_TEXT) answers.set(text, answer)
    return answer
  }
}
