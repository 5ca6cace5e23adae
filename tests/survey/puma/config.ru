run(lambda do |request|
  id = request["PATH_INFO"].delete_prefix("/")
  File.write("store", "#{id}\n", mode: "a")
  [200, {}, ["ack #{id}\n"]]
end)
