#pragma once

#include <bellhop/detail/completion.hpp>

#include <boost/asio/async_result.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <tuple>

/// Adds an overload that takes a completion token last to the member function `name`, which returns
/// an `awaitable`. The second argument is `const` if that function is.
// NOLINTBEGIN(*-macro-usage,*-macro-parentheses): a name cannot be a template argument.
#define BELLHOP_TOKEN_OVERLOAD(name, ...)                                                    \
  template <class... Arguments>                                                              \
    requires ::bellhop::detail::EndsWithToken<Arguments...>                                  \
  auto name(Arguments&&... arguments) __VA_ARGS__ {                                          \
    return ::bellhop::detail::launch_with_last<::bellhop::detail::run_on<decltype(*this)>>(  \
        this->get_executor(),                                                                \
        [this](auto&&... rest) { return this->name(static_cast<decltype(rest)>(rest)...); }, \
        static_cast<Arguments&&>(arguments)...);                                             \
  }
// NOLINTEND(*-macro-usage,*-macro-parentheses)

// Lets an operation take any completion token. Its signature is `void(std::exception_ptr, Result)`.

namespace bellhop::rpc {
class ClientCore;
}  // namespace bellhop::rpc

namespace bellhop::detail {

/// `asio::completion_token_for` cannot tell a token from an ordinary argument, since it accepts any
/// type as a callback. Here a token is callable, or has a specialization of `async_result`.
struct WithCallOperator {
  void operator()();
};
template <class T>
struct CallOperatorProbe : T, WithCallOperator {};

template <class T>
concept Callable = std::is_function_v<std::remove_pointer_t<T>> || requires { &T::operator(); } ||
                   (std::is_class_v<T> && !std::is_final_v<T> &&
                    !requires { &CallOperatorProbe<T>::operator(); });  // It is then ambiguous.

template <class T>
concept TreatedAsCallback =
    std::same_as<typename asio::async_result<T, void(std::exception_ptr)>::completion_handler_type,
                 T>;

template <class T>
concept Token = Callable<std::decay_t<T>> || !TreatedAsCallback<std::decay_t<T>>;

template <class... Arguments>
concept EndsWithToken =
    sizeof...(Arguments) > 0 &&
    Token<std::tuple_element_t<sizeof...(Arguments) - 1, std::tuple<Arguments...>>>;

/// `redirect_error` acts only on an `error_code`. So a token that is one, or wraps one, gets that
/// in place of an `exception_ptr`.
template <class T>
inline constexpr bool redirects_error = false;
template <template <class...> class Adapter, class... Parts>
inline constexpr bool redirects_error<Adapter<Parts...>> = (redirects_error<Parts> || ...);
template <class... Parts>
inline constexpr bool redirects_error<asio::redirect_error_t<Parts...>> = true;

template <class Token>
using FailureFor = std::conditional_t<redirects_error<std::decay_t<Token>>,
                                      boost::system::error_code, std::exception_ptr>;

/// The completion signature of an operation.
template <class Failure, class Result>
struct Signature {
  using Type = void(Failure, Result);
};
template <class Failure>
struct Signature<Failure, void> {
  using Type = void(Failure);
};

/// The executor of an I/O object, on which a handler runs if it names none.
inline asio::any_io_executor executor_of(const asio::any_io_executor& executor) { return executor; }
asio::any_io_executor executor_of(const std::shared_ptr<rpc::ClientCore>& core);

/// The handler of an operation that is starting.
template <class Failure, class Handler>
struct NewOperation {
  Handler& handler;
  asio::any_io_executor executor;
  asio::cancellation_slot slot;

  template <class T, class Convert = KeepValue>
  Completion<T> completion(Convert convert = Convert()) const {
    return make_completion<T, Failure>(std::move(handler), executor, std::move(convert));
  }
};

/// The initiation function object that `initiate` gives to Asio.
template <class Failure, class Object, class Start>
class Initiation {
 public:
  explicit Initiation(Object object) : object_(std::move(object)) {}

  // For a token that needs a timer, as `cancel_after` does.
  using executor_type = asio::any_io_executor;
  executor_type get_executor() const { return executor_of(object_); }

  template <class Handler, class... Arguments>
  // NOLINTNEXTLINE(*-unnecessary-value-param): most operations move their arguments on.
  void operator()(Handler handler, Arguments... arguments) const {
    const NewOperation<Failure, Handler> operation{handler, executor_for(handler),
                                                   asio::get_associated_cancellation_slot(handler)};
    Start()(operation, object_, std::move(arguments)...);
  }

 private:
  template <class Handler>
  asio::any_io_executor executor_for(const Handler& handler) const {
    if constexpr (has_io_executor<Handler>) {
      return asio::get_associated_executor(handler);
    } else {
      return get_executor();
    }
  }

  Object object_;
};

/// When the token launches the operation, this calls `start(NewOperation, object, arguments...)`.
/// `start` must not capture anything.
template <class Result, class Token, class Start, class Object, class... Arguments>
auto initiate(Token&& token, Start /*start*/, Object object, Arguments&&... arguments) {
  using Failure = FailureFor<Token>;
  return asio::async_initiate<Token, typename Signature<Failure, Result>::Type>(
      Initiation<Failure, Object, Start>(std::move(object)), token,
      std::forward<Arguments>(arguments)...);
}

/// Runs a coroutine that throws nothing, and passes cancellation from `slot` on to it.
void spawn_cancellable(const asio::any_io_executor& executor, asio::awaitable<void> coroutine,
                       asio::cancellation_slot slot);

template <class Result, class T>
asio::awaitable<void> await_into(asio::awaitable<Result> coroutine, Completion<T> done) {
  try {
    if constexpr (std::is_void_v<Result>) {
      co_await std::move(coroutine);
      done.succeed();
    } else {
      Result result = co_await std::move(coroutine);
      done.succeed(std::move(result));
    }
  } catch (...) {
    done.fail(std::current_exception());
  }
}

/// Where the steps of an operation run. Its handler always runs on the handler's executor.
enum class RunOn : bool { handlers_executor, objects_executor };

/// A class that may only be used on its own executor says so with `is_tied_to_executor`.
template <class Object>
inline constexpr RunOn run_on = requires {
  requires std::remove_cvref_t<Object>::is_tied_to_executor;
} ? RunOn::objects_executor : RunOn::handlers_executor;

/// Runs `coroutine` as an operation of an object whose executor is `executor`.
template <RunOn where, class Result, class Token>
auto launch(const asio::any_io_executor& executor, asio::awaitable<Result> coroutine,
            Token&& token) {
  using T = std::conditional_t<std::is_void_v<Result>, Nothing, Result>;
  const auto start = [](const auto& operation, const asio::any_io_executor& objects,
                        asio::awaitable<Result> work) {
    spawn_cancellable(where == RunOn::objects_executor ? objects : operation.executor,
                      await_into(std::move(work), operation.template completion<T>()),
                      operation.slot);
  };
  return initiate<Result>(std::forward<Token>(token), start, executor, std::move(coroutine));
}

/// Launches `function(arguments...)`, where the last argument is taken as the token.
template <RunOn where = RunOn::handlers_executor, class Function, class... Arguments>
auto launch_with_last(const asio::any_io_executor& executor, Function function,
                      Arguments&&... arguments) {
  auto all = std::forward_as_tuple(std::forward<Arguments>(arguments)...);
  return [&]<std::size_t... index>(std::index_sequence<index...>) {
    // NOLINTBEGIN(*-use-after-move): each element is moved only once.
    return launch<where>(executor, function(std::get<index>(std::move(all))...),
                         std::get<sizeof...(index)>(std::move(all)));
    // NOLINTEND(*-use-after-move)
  }(std::make_index_sequence<sizeof...(Arguments) - 1>());
}

}  // namespace bellhop::detail
