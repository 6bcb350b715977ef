#include "core/base/map_shortcuts.h"
#include "tests/support/suite.h"

#include <map>
#include <random>

using namespace loaderscope;

class MapShortcutsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aMapWithShortcutsStaysLikeOneWithout() {
        struct Owner {
            std::map<unsigned, int> map;
            MapShortcuts<decltype(map)> shortcuts;
        } owner;
        std::map<unsigned, int> plain;
        std::mt19937 chance(1);
        for (int step = 0; step < 5000; ++step) {
            const auto key = static_cast<unsigned>(chance() % 8);
            const auto found = owner.shortcuts.find(owner.map, key);
            QCOMPARE(found != owner.map.end(), plain.contains(key));
            if (chance() % 2 == 0) {
                const auto entry = owner.shortcuts.insert(owner.map, found, key, [&](int& value) { value = step; });
                QCOMPARE(entry->second, plain.emplace(key, step).first->second);
            } else if (plain.erase(key) > 0) {
                owner.shortcuts.erase(owner.map, found);
            }
            if (chance() % 16 == 0) owner = Owner(owner);
            QCOMPARE(owner.map, plain);
        }
    }
};

LOADERSCOPE_TEST(MapShortcutsTest)
#include "map_shortcuts_test.moc"
