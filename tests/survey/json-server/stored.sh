#!/bin/sh
exec node --print 'require("./db.json").orders.map((order) => order.id).join("\n")'
