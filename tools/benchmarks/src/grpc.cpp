// The echo over gRPC's completion queues, with a thread on each side, and a file as a stream.
#include "echo.grpc.pb.h"
#include "posix.hpp"

#include <grpcpp/grpcpp.h>

#include <memory>

namespace {

using measure::Words;

class Service final : public Echo::WithAsyncMethod_Say<Echo::Service> {
  grpc::Status Download(grpc::ServerContext* /*context*/, const Text* path,
                        grpc::ServerWriter<Text>* writer) override {
    const measure::InputFile file(path->text());
    for (Text piece; file.read(*piece.mutable_text());) writer->Write(piece);
    return grpc::Status::OK;
  }
};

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
  measure::require(queue.Next(&tag, &ok) && ok, "a gRPC operation failed");
  return std::unique_ptr<Operation>(static_cast<Operation*>(tag));
}

void serve(const std::string& socket, const Words& /*words*/) {
  Service service;
  grpc::ServerBuilder builder;
  builder.AddListeningPort("unix:" + socket, grpc::InsecureServerCredentials());
  builder.RegisterService(&service);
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

std::unique_ptr<Echo::Stub> dial(const std::string& socket) {
  const auto channel = grpc::CreateChannel("unix:" + socket, grpc::InsecureChannelCredentials());
  const auto deadline = std::chrono::system_clock::now() + std::chrono::seconds(30);
  measure::require(channel->WaitForConnected(deadline), "the gRPC server did not start");
  return Echo::NewStub(channel);
}

void echo(const std::string& socket, const Words& words) {
  const auto stub = dial(socket);
  grpc::CompletionQueue queue;
  Text sent;
  sent.set_text(measure::echo_text());

  const auto ask = [&] {
    Asked* call = std::make_unique<Asked>().release();
    call->reader = stub->AsyncSay(&call->context, sent, &queue);
    call->reader->Finish(&call->text, &call->status, call);
  };
  measure::echo(words, [&](int in_flight, int each) {
    for (int i = 0; i < in_flight; ++i) ask();
    for (int left = in_flight * each; left > 0; --left) {
      const auto call = next_finished<Asked>(queue);
      measure::require(call->text.text() == sent.text(), "the echo differs");
      if (left > in_flight) ask();
    }
  });
}

void download(const std::string& socket, const Words& words) {
  const auto stub = dial(socket);
  Text path;
  path.set_text(words.at(0));
  measure::print_copy([&] {
    grpc::ClientContext context;
    const auto reader = stub->Download(&context, path);
    std::uint64_t bytes = 0;
    for (Text piece; reader->Read(&piece);) bytes += piece.text().size();
    measure::require(reader->Finish().ok(), "the stream failed");
    return bytes;
  });
}

}  // namespace

int main(int argc, char** argv) {
  return measure::run_main(argc, argv, {{"serve", serve}, {"echo", echo}, {"download", download}});
}
