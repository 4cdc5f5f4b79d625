// Each thread starts on a run of tasks of its own, so that from one layer to the next it meets the
// rows that are in its own cache. When those are done it takes from the far end of the others'.
#include "cc/threads/workers.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <bit>

namespace kernels::workers {
namespace {

// The tasks [next, end) that are left of a thread's share. The job's number keeps a thread that
// comes late from taking the next job's, in which it may have no part.
struct alignas(8) Share {
  uint32_t job;
  uint16_t next;
  uint16_t end;
};

// Two cache lines, since processors fetch them in pairs.
struct alignas(128) Mailbox {
  std::atomic<Share> share;
  // The last job that the thread was asked to join: its number, and how many threads it has.
  std::atomic<uint32_t> invitation;
  std::atomic<bool> asleep;
};

constexpr uint32_t kJobStep = 2 * kMaxThreads;

// One or two milliseconds: across the gaps between a model's kernels, but not from one video frame
// to the next. Waking a worker costs the caller some microseconds, and the worker a hundred.
constexpr int32_t kPollsBeforeSleep = 100'000;

std::array<Mailbox, kMaxThreads> mailboxes;

// Written before the shares are, and read only by a thread that holds one of its tasks.
struct alignas(128) {
  const Job* job;
  uint32_t number;
} current;

struct alignas(128) {
  std::atomic<size_t> tasks;
} done_by_workers;

// WebAssembly has no pause instruction. A slow one leaves the core to its other hardware thread.
void Pause() {
  double x = 3;
  asm volatile("" : "+r"(x));
  x = __builtin_sqrt(__builtin_sqrt(x));
  asm volatile("" : : "r"(x));
}

int* FutexOf(Mailbox& mailbox) { return reinterpret_cast<int*>(&mailbox.invitation); }

// Runs tasks until all have been taken, and returns how many it ran.
size_t Work(uint32_t job, size_t thread, size_t threads) {
  size_t done = 0;
  for (size_t i = 0; i < threads; ++i) {
    std::atomic<Share>& share = mailboxes[(thread + i) % threads].share;
    for (Share seen = share.load(); seen.job == job && seen.next < seen.end;) {
      Share rest = seen;
      const size_t task = i == 0 ? rest.next++ : --rest.end;
      if (!share.compare_exchange_weak(seen, rest)) continue;
      current.job->run(*current.job, task, thread);
      ++done;
      seen = rest;
    }
  }
  return done;
}

uint32_t AwaitInvitation(Mailbox& mailbox, uint32_t last) {
  for (int32_t polls = 0; mailbox.invitation.load() == last; Pause()) {
    if (++polls < kPollsBeforeSleep) continue;
    mailbox.asleep.store(true);
    __builtin_wasm_memory_atomic_wait32(FutexOf(mailbox), static_cast<int>(last), -1);
    polls = 0;
  }
  return mailbox.invitation.load();
}

// A function of its own, which returns, because V8 optimises a function only for its next call.
[[gnu::noinline]] uint32_t ServeOneJob(size_t thread, uint32_t last) {
  const uint32_t invitation = AwaitInvitation(mailboxes[thread], last);
  const size_t threads = invitation % kJobStep;
  if (const size_t done = Work(invitation - threads, thread, threads))
    done_by_workers.tasks += done;
  return invitation;
}

void* Serve(void* thread) {
  for (uint32_t last = 0;;) last = ServeOneJob(std::bit_cast<size_t>(thread), last);
}

}  // namespace

bool Start(int32_t threads) {
  for (int32_t i = 1; i < threads; ++i) {
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, Serve, std::bit_cast<void*>(i)) != 0) return false;
  }
  return true;
}

size_t Run(const Job& job) {
  current = {&job, current.number + kJobStep};
  done_by_workers.tasks.store(0);
  for (size_t i = 0; i < job.threads; ++i) {
    mailboxes[i].share.store({current.number, static_cast<uint16_t>(job.tasks * i / job.threads),
                              static_cast<uint16_t>(job.tasks * (i + 1) / job.threads)});
  }
  for (size_t i = 1; i < job.threads; ++i) {
    Mailbox& mailbox = mailboxes[i];
    mailbox.invitation.store(current.number + job.threads);
    if (mailbox.asleep.load() && mailbox.asleep.exchange(false)) {
      __builtin_wasm_memory_atomic_notify(FutexOf(mailbox), 1);
    }
  }
  const size_t taken_by_workers = job.tasks - Work(current.number, 0, job.threads);
  while (done_by_workers.tasks.load() != taken_by_workers) Pause();
  return taken_by_workers;
}

}  // namespace kernels::workers
