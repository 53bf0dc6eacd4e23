#pragma once

namespace boost::asio {}
namespace boost::json {}

namespace bellhop {

namespace asio = boost::asio;
namespace json = boost::json;

}  // namespace bellhop
