#!/bin/sh
exec small-java.sh -Dactivemq.home=/usr/share/activemq -Dactivemq.base=. -Dactivemq.conf=. -Dactivemq.data=data \
    -jar /usr/share/activemq/bin/activemq.jar start xbean:file:activemq.xml
