#pragma once

#include <memory>
#include <set>
#include <string>

#include "common/base/wait_context.h"
#include "common/spec/pipeline.h"
#include "common/spec/subscriptions.h"
#include "worker/sink/record_sink.h"

// Delivery with Kafka's transactions, so that a read_committed consumer sees each change once.
//
// Why it is right. The worker resumes from the progress that Recover returns. So it is enough that
// the committed records are always exactly those up to the last committed progress, and that
// neither can change once Recover has read it.
//
// - The progress is a record in the state topic, written within the same Kafka transaction as the
//   records that it covers. Both become visible, or neither does.
// - A transaction is committed only at a mark, when nothing has been written since. So it holds
//   whole batches, and no record that its progress does not cover. Any failure ends the sink, and
//   the open transaction is aborted: by the destructor, by the next worker, or by its timeout.
// - Recover fences before it reads. Taking the transactional id raises its epoch. The broker then
//   completes or aborts the earlier holder's open transaction, and refuses whatever that holder
//   sends later. The read goes on past other pipelines' open transactions to the topic's end, so it
//   cannot miss the last state record.
// - A commit request (EndTxn) names the producer and its epoch, but not the transaction. If it had
//   to be sent twice, one copy may still be on its way, and would commit half of the next
//   transaction. So the sink counts these requests, and ends after a commit that took more than
//   one. The next sink has a new epoch, for which the broker refuses the late copy.
// - An unclean election can keep a transaction's records and lose its marker. No timeout ends
//   such a hanging transaction, and committed readers stop at it. So the sink aborts one of its own
//   in those partitions. A commit would show records that may have been aborted.
//
// If the answer to a commit is lost, nobody needs to know how it went: the next Recover reads it.
namespace vastcdc::kafka {

// Packs whole source transactions into Kafka transactions, each with its Progress in the state
// topic. It makes `topics` ready before it returns. The pipeline must outlive it.
[[nodiscard]] std::unique_ptr<RecordSink> OpenExactlyOnce(const Pipeline& pipeline,
                                                          const SecretReader& secrets,
                                                          WaitContext wait, TopicOwners topics);

// Deletes the pipeline's state record, if there is a state topic.
void ForgetState(const Pipeline& pipeline, const SecretReader& secrets, const WaitContext& wait);

}  // namespace vastcdc::kafka
