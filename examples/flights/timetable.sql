-- A made-up timetable for main.py. Each flight has the weekdays on which it flies.
CREATE TABLE flights (
    airline TEXT, number INTEGER, origin TEXT, destination TEXT, departs TEXT, arrives TEXT,
    days TEXT, aircraft TEXT, meal TEXT, fare INTEGER
);
INSERT INTO flights VALUES
    ('United', 201, 'Boston', 'Denver', '08:10', '10:55', 'mon tue wed thu fri sat sun', 'Boeing 757', 'breakfast', 329),
    ('Continental', 412, 'Boston', 'Denver', '18:30', '21:20', 'mon tue thu', 'Boeing 737', 'dinner', 274),
    ('United', 202, 'Denver', 'Boston', '12:15', '18:05', 'mon tue wed thu fri sat sun', 'Boeing 757', 'lunch', 329),
    ('Delta', 87, 'Boston', 'Atlanta', '06:45', '09:25', 'mon tue wed thu fri', 'MD-80', 'breakfast', 189),
    ('Delta', 88, 'Atlanta', 'Boston', '21:10', '23:35', 'mon tue wed thu fri', 'MD-80', 'none', 189),
    ('Delta', 530, 'Atlanta', 'Denver', '13:20', '14:40', 'wed fri sun', 'Boeing 727', 'lunch', 245),
    ('American', 61, 'Dallas', 'San Francisco', '09:00', '10:50', 'mon tue wed thu fri sat sun', 'DC-10', 'breakfast', 299),
    ('American', 74, 'Dallas', 'Baltimore', '15:35', '19:25', 'mon wed fri', 'MD-80', 'snack', 231),
    ('US Air', 19, 'Pittsburgh', 'San Francisco', '17:45', '20:10', 'mon tue wed thu fri sat', 'Boeing 757', 'dinner', 358),
    ('US Air', 355, 'Philadelphia', 'Dallas', '07:30', '10:05', 'tue thu sat', 'Boeing 737', 'breakfast', 212),
    ('TWA', 143, 'Washington', 'Saint Louis', '11:05', '12:15', 'mon tue wed thu fri', 'DC-9', 'snack', 167),
    ('Northwest', 608, 'Minneapolis', 'Seattle', '19:20', '21:00', 'thu fri sun', 'Airbus A320', 'dinner', 254);

CREATE TABLE ground (city TEXT, transport TEXT, fare INTEGER);
INSERT INTO ground VALUES
    ('Atlanta', 'train', 3), ('Atlanta', 'taxi', 30), ('Boston', 'subway', 3), ('Boston', 'taxi', 25),
    ('Dallas', 'rental car', 45), ('Denver', 'bus', 9), ('Denver', 'limousine', 70),
    ('San Francisco', 'shuttle', 17);
