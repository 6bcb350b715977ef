<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-loaderscope-trace">
    <comment>Loaderscope trace</comment>
    <icon name="loaderscope"/>
    <glob pattern="*.lstrace"/>
    <magic priority="60"><match type="string" offset="0" value="LSTRACE\n"/></magic>
  </mime-type>
</mime-info>
