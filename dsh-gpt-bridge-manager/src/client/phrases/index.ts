import { useText as useAnyText } from '../../../../kit/host/client/text.tsx'
import type { Phrase } from '../../../../kit/host/phrases.ts'
import { problems, type Problem } from '../../problems.ts'
import { connectPhrases } from './connect.ts'
import { evidencePhrases } from './evidence.ts'
import { statusPhrases } from './status.ts'

const problemPhrases = Object.fromEntries(
  Object.entries(problems).flatMap(([code, { cause, next }]) => [
    [`${code}.cause`, cause],
    [`${code}.next`, next],
  ]),
) as Record<`${Problem['code']}.${'cause' | 'next'}`, Phrase>

export const phrases = { ...statusPhrases, ...connectPhrases, ...evidencePhrases, ...problemPhrases }

export const useText = useAnyText<keyof typeof phrases>

export type Text = ReturnType<typeof useText>
