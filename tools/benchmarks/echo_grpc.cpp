// The same echo over gRPC's completion queues, its fastest ordinary API, with a thread on each
// side.
#include "echo.grpc.pb.h"
#include "measure.hpp"

#include <grpcpp/grpcpp.h>

#include <memory>

namespace {

struct Served {
  grpc::ServerContext context;
  Text text;
  grpc::ServerAsyncResponseWriter<Text> writer{&context};
  bool answered = false;
};

struct Asked {
  grpc::ClientContext context;
  Text text;
  grpc::Status status;
  std::unique_ptr<grpc::ClientAsyncResponseReader<Text>> reader;
};

/// A queue owns each operation, as its tag, until it gives it back.
template <class Operation>
std::unique_ptr<Operation> next_finished(grpc::CompletionQueue& queue) {
  void* tag = nullptr;
  bool ok = false;
  if (!queue.Next(&tag, &ok) || !ok) throw std::runtime_error("a gRPC operation failed");
  return std::unique_ptr<Operation>(static_cast<Operation*>(tag));
}

void serve(const std::string& address) {
  Echo::AsyncService service;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials()).RegisterService(&service);
  const auto queue = builder.AddCompletionQueue();
  const auto server = builder.BuildAndStart();

  const auto expect_call = [&] {
    Served* call = std::make_unique<Served>().release();
    service.RequestSay(&call->context, &call->text, &call->writer, queue.get(), queue.get(), call);
  };
  for (int i = 0; i < 128; ++i) expect_call();
  for (;;) {
    auto finished = next_finished<Served>(*queue);
    if (std::exchange(finished->answered, true)) continue;
    expect_call();
    Served* call = finished.release();
    call->writer.Finish(call->text, grpc::Status::OK, call);
  }
}

void run(const std::string& address) {
  const measure::ServerProcess server([&] { serve(address); });
  const auto channel = grpc::CreateChannel(address, grpc::InsecureChannelCredentials());
  if (!channel->WaitForConnected(std::chrono::system_clock::now() + std::chrono::seconds(30))) {
    throw std::runtime_error("the gRPC server did not start");
  }
  const auto stub = Echo::NewStub(channel);
  grpc::CompletionQueue queue;
  Text sent;
  sent.set_text(measure::echo_text());

  const auto ask = [&] {
    Asked* call = std::make_unique<Asked>().release();
    call->reader = stub->AsyncSay(&call->context, sent, &queue);
    call->reader->Finish(&call->text, &call->status, call);
  };
  measure::report([&](int in_flight, int total) {
    for (int i = 0; i < in_flight; ++i) ask();
    for (int done = 0; done < total; ++done) {
      const auto call = next_finished<Asked>(queue);
      if (call->text.text() != sent.text()) throw std::runtime_error("the echo differs");
      if (done + in_flight < total) ask();
    }
  });
}

}  // namespace

int main(int argc, char** argv) { return measure::run_main(argc, argv, run); }
