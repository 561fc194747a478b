import { labels, SYSTEM_NAMESPACE } from '../../../apis/cellplane/names.js'
import type { ClassifierReport } from '../../../apis/lib/classifier.js'
import { QUESTIONS_PATH } from '../../../apis/lib/questions.js'
import { keepTargetMarks } from '../../controllers/classifiers/admission.js'
import { classifierController } from '../../controllers/classifiers/index.js'
import { questionOf, readAnswer, recordAnswer } from '../../controllers/classifiers/questions.js'
import { readObject } from '../../http/body.js'
import { listOptions } from '../../http/options.js'
import { sendJson, sendList } from '../../http/responses.js'
import type { SyncerCall } from '../../http/syncer/endpoint.js'
import { isSet } from '../../http/url.js'
import { wholeView } from '../../http/views.js'
import { streamWatch } from '../../http/watch-stream.js'
import { storageApi } from '../../registry/api.js'
import { classifierKind, classifierReportKind } from '../../registry/kinds/own/classifier.js'
import { managementClassifierKind, managementReportKind } from '../../registry/kinds/own/classifier.js'
import { list } from '../../registry/listing.js'
import type { Stored } from '../../registry/stored.js'
import type { Feature } from '../feature.js'

function serveQuestions({ exchange, client, target: { cluster, uid } }: SyncerCall): Promise<void> {
  const api = storageApi(classifierReportKind)
  const matches = (stored: Stored) => stored.labels?.[labels.targetUID] === uid
  const selection = { api, cluster, namespace: SYSTEM_NAMESPACE, matches }
  const view = wholeView(api, ({ object }) => questionOf(client, cluster, object as ClassifierReport))
  if (isSet(exchange.query, 'watch')) return streamWatch(exchange, client.registry, selection, view)
  const listing = list(client.registry.store, selection, listOptions(exchange.query))
  return sendList(exchange, { metadata: listing.metadata, pages: listing }, view)
}

async function takeAnswer({ exchange, client, target }: SyncerCall): Promise<void> {
  await recordAnswer(client, target, readAnswer((await readObject(exchange)).value))
  sendJson(exchange, 200, {})
}

export const classifiers: Feature = {
  kinds: [managementClassifierKind, managementReportKind, classifierKind, classifierReportKind],
  assemble({ syncerRoutes }) {
    syncerRoutes.set(`GET ${QUESTIONS_PATH}`, serveQuestions).set(`POST ${QUESTIONS_PATH}`, takeAnswer)
    return { controllers: [classifierController], admission: [keepTargetMarks] }
  },
}
